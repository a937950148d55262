package ci

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules"
)

var awkward = []Suite{{Name: "a.story.yaml", Cases: []Case{
	{Name: "passes"},
	{Name: "a: b, <c>", Failed: true, Findings: []rules.Finding{
		{Pos: rules.Pos{File: "./x,y.yaml", Line: 2, Column: 3}, Severity: rules.SeverityError, Message: "100% ]]>\n::error::& more"},
	}},
}}}

func TestAnAnnotationKeepsTextAsText(t *testing.T) {
	var got strings.Builder
	want := "::error title=a%3A b%2C <c>,file=x%2Cy.yaml,line=2,col=3::100%25 ]]>%0A::error::& more\n"
	if err := Annotate(&got, awkward); err != nil || got.String() != want {
		t.Errorf("got %q and error %v, want %q", &got, err, want)
	}
}

func TestJUnitKeepsTextAsText(t *testing.T) {
	var text strings.Builder
	if err := JUnit(&text, awkward); err != nil {
		t.Fatal(err)
	}
	var got junitReport
	if err := xml.Unmarshal([]byte(text.String()), &got); err != nil {
		t.Fatal(err)
	}
	cases := got.Suites[0].Cases
	if got.Tests != 2 || got.Failures != 1 || cases[0].Failure != nil || cases[1].Failure.Text != "./x,y.yaml:2:3: 100% ]]>\n::error::& more" {
		t.Errorf("got\n%s", &text)
	}
}
