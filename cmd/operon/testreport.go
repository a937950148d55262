package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/operon-dev/operon/cmd/operon/internal/ci"
	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/story"
	"github.com/operon-dev/operon/rules"
)

// testReport is what operon test prints with -o json.
type testReport struct {
	Stories  []storyResult    `json:"stories"`
	Updated  []string         `json:"updated,omitempty"`
	Coverage []story.Coverage `json:"coverage,omitempty"`
}

type storyResult struct {
	File    string `json:"file"`
	Name    string `json:"name"`
	Failure string `json:"failure,omitempty"`

	at  rules.Pos
	err error
}

func resultOf(s *story.Story, err error) storyResult {
	result := storyResult{File: s.Pos.File, Name: s.Name, at: s.Pos, err: err}
	if err != nil {
		result.Failure = err.Error()
	}
	return result
}

func (r testReport) failed() (n int) {
	for _, result := range r.Stories {
		if result.err != nil {
			n++
		}
	}
	return n
}

func (r testReport) unreached() bool {
	return slices.ContainsFunc(r.Coverage, func(c story.Coverage) bool { return len(c.Unreached) > 0 })
}

func (o *testOptions) print(w io.Writer, report testReport) error {
	switch o.format.String() {
	case "yaml", "json":
		return o.format.Write(w, report)
	case "junit":
		return ci.JUnit(w, o.suites(report))
	case "github":
		if err := ci.Annotate(w, o.suites(report)); err != nil {
			return err
		}
	default:
		printDetails(console.New(w), report)
	}
	printTotal(console.New(w), report)
	return nil
}

// printUnread reports to a pipeline that stories could not be read, which it would otherwise take for no failures.
func (o *testOptions) printUnread(w io.Writer, err error) error {
	unread := ci.Case{Name: "the stories can be read", Findings: findingsOf(err, rules.Pos{}), Failed: true}
	suites := []ci.Suite{{Name: "stories", Cases: []ci.Case{unread}}}
	switch o.format.String() {
	case "junit":
		return ci.JUnit(w, suites)
	case "github":
		return ci.Annotate(w, suites)
	}
	return nil
}

// suites returns one suite for each file, and one for coverage.
func (o *testOptions) suites(report testReport) (suites []ci.Suite) {
	for _, result := range report.Stories {
		if len(suites) == 0 || suites[len(suites)-1].Name != result.File {
			suites = append(suites, ci.Suite{Name: result.File})
		}
		last := &suites[len(suites)-1]
		last.Cases = append(last.Cases, ci.Case{Name: result.Name, Findings: findingsOf(result.err, result.at), Failed: result.err != nil})
	}
	if !report.unreached() {
		return suites
	}
	severity := rules.SeverityWarning
	if o.strict {
		severity = rules.SeverityError
	}
	coverage := ci.Suite{Name: "coverage"}
	for _, c := range report.Coverage {
		reached := ci.Case{Name: "every step of " + c.Bundle + " is reached", Failed: o.strict && len(c.Unreached) > 0}
		for _, step := range c.Unreached {
			reached.Findings = append(reached.Findings, rules.Finding{Pos: step.Pos, Severity: severity, Message: step.String()})
		}
		coverage.Cases = append(coverage.Cases, reached)
	}
	return append(suites, coverage)
}

// findingsOf returns the errors that err joins. Those without a place of their own get the one given.
func findingsOf(err error, otherwise rules.Pos) (findings []rules.Finding) {
	for _, single := range console.Flatten(err) {
		f := rules.Finding{Pos: otherwise, Severity: rules.SeverityError, Message: single.Error()}
		if placed, ok := single.(*rules.Error); ok { //nolint:errorlint // a wrapped one has more to say
			f.Pos = placed.Pos
			f.Message = placed.Err.Error()
		}
		findings = append(findings, f)
	}
	return findings
}

func (o *testOptions) printStory(out *console.Console, result storyResult) {
	if result.err != nil {
		out.Printf("%s %s", out.Paint(console.Red, "FAIL"), out.Paint(console.Bold, result.Name))
		out.Error(result.err)
		out.Printf("")
	} else if o.verbose {
		out.Printf("%s   %s", out.Paint(console.Green, "ok"), result.Name)
	}
}

func printDetails(out *console.Console, report testReport) {
	for _, file := range report.Updated {
		out.Printf("updated %s", file)
	}
	for _, c := range report.Coverage {
		if c.Steps > 0 {
			out.Printf("%s: %d of %s reached", c.Bundle, c.Steps-len(c.Unreached), console.Count(c.Steps, "step"))
		}
		for _, step := range c.Unreached {
			out.Printf("  %s: %s", step.At, out.Paint(console.Yellow, step.String()))
		}
	}
}

func printTotal(out *console.Console, report testReport) {
	total := console.Count(len(report.Stories), "story")
	if failed := report.failed(); failed > 0 {
		out.Printf("%s", out.Paint(console.Red, fmt.Sprintf("%d of %s failed", failed, total)))
	} else {
		out.Printf("%s", out.Paint(console.Green, total+" passed"))
	}
}
