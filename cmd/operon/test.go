package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/story"
)

type testOptions struct {
	suite           story.Suite
	filter          string
	strict, verbose bool
	format          *console.Format
}

// testReport is what -o json prints.
type testReport struct {
	Stories  []storyResult    `json:"stories"`
	Updated  []string         `json:"updated,omitempty"`
	Coverage []story.Coverage `json:"coverage,omitempty"`
}

type storyResult struct {
	File    string `json:"file"`
	Name    string `json:"name"`
	Failure string `json:"failure,omitempty"`
}

func testCommand() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Play stories against rules, with no cluster",
		Long: `Test plays the stories in the *.story.yaml files under each path, with the real engine on a simulated
cluster, and lists the steps of the rules that no story reached.`,
		Example: `  operon test examples/webapp
  operon test examples/webapp --run ingress --update`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	cmd.Flags().BoolVar(&o.suite.Update, "update", false, "rewrite the snapshots that differ")
	cmd.Flags().StringVar(&o.filter, "run", "", "play only the stories whose file or name matches this regular expression")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "fail if no story reaches some step")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "list the stories that pass too")
	o.format = console.FormatFlag(cmd.Flags(), "text", "yaml", "json")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, paths []string) error {
	stories, err := o.read(paths)
	if err != nil {
		return err
	}
	out, log := console.New(cmd.OutOrStdout()), console.New(cmd.ErrOrStderr())
	var report testReport
	failed := 0
	for i, result := range o.play(cmd.Context(), stories) {
		log.Progress("story %d of %d", i+1, len(stories))
		s, err := stories[i], <-result
		if log.Done(); cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		report.Stories = append(report.Stories, storyResult{File: s.Pos.File, Name: s.Name})
		if err != nil {
			report.Stories[i].Failure = err.Error()
			failed++
		}
		if !o.format.IsData() {
			o.printStory(out, s, err)
		}
	}
	if report.Updated = o.suite.Updated(); o.filter == "" && failed == 0 {
		report.Coverage = o.suite.Coverage()
	}
	if o.format.IsData() {
		err = o.format.Write(cmd.OutOrStdout(), report)
	} else {
		printSummary(out, report, failed)
	}
	if err == nil && (failed > 0 || o.strict && slices.ContainsFunc(report.Coverage, func(c story.Coverage) bool { return len(c.Unreached) > 0 })) {
		return errReported
	}
	return err
}

func (o *testOptions) read(paths []string) (stories []*story.Story, err error) {
	filter, err := regexp.Compile(o.filter)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	var errs []error
	for _, path := range paths {
		files, err := story.Find(path)
		errs = append(errs, err)
		for _, file := range files {
			found, err := story.Read(file)
			stories, errs = append(stories, found...), append(errs, err)
		}
	}
	stories = slices.DeleteFunc(stories, func(s *story.Story) bool { return !filter.MatchString(s.Name) && !filter.MatchString(s.Pos.File) })
	if err = errors.Join(errs...); err == nil && len(stories) == 0 {
		err = fmt.Errorf("no story matches --run %s", o.filter)
	}
	return stories, err
}

// play starts the stories in order, a few at a time, and returns a channel for the result of each.
func (o *testOptions) play(ctx context.Context, stories []*story.Story) []chan error {
	results, queue := make([]chan error, len(stories)), make(chan int, len(stories))
	for i := range stories {
		results[i] = make(chan error, 1)
		queue <- i
	}
	close(queue)
	for range runtime.GOMAXPROCS(0) {
		go func() {
			for i := range queue {
				err := ctx.Err()
				if err == nil {
					err = o.suite.Play(stories[i])
				}
				results[i] <- err
			}
		}()
	}
	return results
}

func (o *testOptions) printStory(out *console.Console, s *story.Story, err error) {
	if err != nil {
		out.Printf("%s %s", out.Paint(console.Red, "FAIL"), out.Paint(console.Bold, s.Name))
		out.Error(err)
		out.Printf("")
	} else if o.verbose {
		out.Printf("%s   %s", out.Paint(console.Green, "ok"), s.Name)
	}
}

func printSummary(out *console.Console, report testReport, failed int) {
	for _, file := range report.Updated {
		out.Printf("updated %s", file)
	}
	for _, c := range report.Coverage {
		if c.Steps > 0 {
			out.Printf("%s: %d of %s reached", c.Bundle, c.Steps-len(c.Unreached), console.Count(c.Steps, "step"))
		}
		for _, step := range c.Unreached {
			out.Printf("  %s: %s", step.At, out.Paint(console.Yellow, fmt.Sprintf("no story reaches step %q of rule %q", step.Step, step.Rule)))
		}
	}
	if total := console.Count(len(report.Stories), "story"); failed > 0 {
		out.Printf("%s", out.Paint(console.Red, fmt.Sprintf("%d of %s failed", failed, total)))
	} else {
		out.Printf("%s", out.Paint(console.Green, total+" passed"))
	}
}
