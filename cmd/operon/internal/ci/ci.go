// Package ci writes results in the formats that pipelines show: JUnit, and GitHub's annotations.
package ci

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/operon-dev/operon/rules"
)

// Suite is a group of checks, such as a file of stories.
type Suite struct {
	Name  string
	Cases []Case
}

// Case is one check.
type Case struct {
	Name     string
	Findings []rules.Finding
	Failed   bool
}

// Annotate writes a workflow command for each finding, which GitHub shows beside its line.
func Annotate(w io.Writer, suites []Suite) error {
	var text strings.Builder
	for _, suite := range suites {
		for _, c := range suite.Cases {
			for _, f := range c.Findings {
				text.WriteString(annotation(c.Name, f))
			}
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

var (
	levels = map[rules.Severity]string{rules.SeverityError: "error", rules.SeverityWarning: "warning"}

	// With these, no text of a user's can end its command or begin another.
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func annotation(title string, f rules.Finding) string {
	properties := "title=" + escapeProperty.Replace(title)
	if f.Pos.File != "" {
		properties += ",file=" + escapeProperty.Replace(filepath.ToSlash(filepath.Clean(f.Pos.File)))
	}
	if f.Pos.Line > 0 {
		properties += fmt.Sprintf(",line=%d,col=%d", f.Pos.Line, max(f.Pos.Column, 1))
	}
	return fmt.Sprintf("::%s %s::%s\n", cmp.Or(levels[f.Severity], "notice"), properties, escapeMessage.Replace(f.Message))
}

type junitReport struct {
	XMLName  xml.Name     `xml:"testsuites"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Suites   []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes the suites as one XML report.
func JUnit(w io.Writer, suites []Suite) error {
	var report junitReport
	for _, suite := range suites {
		written := junitSuite{Name: suite.Name, Tests: len(suite.Cases)}
		for _, c := range suite.Cases {
			written.Cases = append(written.Cases, junitCaseOf(suite.Name, c))
			if c.Failed {
				written.Failures++
			}
		}
		report.Suites = append(report.Suites, written)
		report.Tests += written.Tests
		report.Failures += written.Failures
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func junitCaseOf(class string, c Case) junitCase {
	var lines []string
	for _, f := range c.Findings {
		if f.Pos.File == "" {
			lines = append(lines, f.Message)
		} else {
			lines = append(lines, f.Pos.String()+": "+f.Message)
		}
	}
	text := strings.Join(lines, "\n")
	if !c.Failed {
		return junitCase{Name: c.Name, Class: class, Output: text}
	}
	headline, _, _ := strings.Cut(text, "\n")
	return junitCase{Name: c.Name, Class: class, Failure: &junitFailure{Message: headline, Text: text}}
}
