// Package console writes for people: colour, progress, and errors that point at their source.
package console

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/operon-dev/operon/rules"
)

// Style is an ANSI text style.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Console is an output stream. It uses colour only on a terminal, and never when NO_COLOR is set.
type Console struct {
	w                io.Writer
	terminal, colour bool
	progressing      bool
}

// New returns a Console that writes to w.
func New(w io.Writer) *Console {
	file, ok := w.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	colour := (terminal || os.Getenv("CLICOLOR_FORCE") == "1") && os.Getenv("NO_COLOR") == ""
	return &Console{w: w, terminal: terminal, colour: colour}
}

// Paint returns text in a style.
func (c *Console) Paint(style Style, text string) string {
	if !c.colour || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Printf writes a line.
func (c *Console) Printf(format string, args ...any) {
	c.Done()
	fmt.Fprintf(c.w, format+"\n", args...)
}

// Progress shows, on a terminal, a line that the next output replaces.
func (c *Console) Progress(format string, args ...any) {
	if c.terminal {
		fmt.Fprint(c.w, "\r\x1b[K", c.Paint(Faint, fmt.Sprintf(format, args...)))
		c.progressing = true
	}
}

// Done takes the progress line away.
func (c *Console) Done() {
	if c.progressing {
		fmt.Fprint(c.w, "\r\x1b[K")
		c.progressing = false
	}
}

// Error writes each error that err joins. One with a place gets its line, and a caret.
func (c *Console) Error(err error) {
	for _, e := range Flatten(err) {
		if placed, ok := e.(*rules.Error); ok { //nolint:errorlint // a wrapped one has more to say
			c.Problem(placed.Pos, Red, placed.Err.Error())
		} else {
			c.Printf("%v", e)
		}
	}
}

// Flatten returns the single errors in a join of errors and rules.Errors.
func Flatten(err error) (all []error) {
	switch e := err.(type) { //nolint:errorlint // only the outermost layer is opened
	case nil:
	case rules.Errors:
		for _, placed := range e {
			all = append(all, placed)
		}
	case interface{ Unwrap() []error }:
		if errors.Join(e.Unwrap()...).Error() != err.Error() {
			return []error{err} // made by Errorf, with text of its own
		}
		for _, inner := range e.Unwrap() {
			all = append(all, Flatten(inner)...)
		}
	default:
		all = append(all, err)
	}
	return all
}

// Problem writes a message about a place. Lines after its first come below the source.
func (c *Console) Problem(at rules.Pos, style Style, message string) {
	headline, details, _ := strings.Cut(message, "\n")
	c.Printf("%s: %s", c.Paint(Bold, at.String()), headline)
	if line := []rune(at.Text()); len(line) > 0 {
		const width = 120
		caret := min(at.Column-1, len(line))
		if cut := caret - width*2/3; cut > 0 && len(line) > width {
			line = append([]rune("…"), line[cut:]...)
			caret -= cut - 1
		}
		if len(line) > width {
			line = append(line[:max(width, caret)], '…')
		}
		c.Printf("%s %s", c.Paint(Faint, fmt.Sprintf("%5d |", at.Line)), string(line))
		if caret >= 0 {
			c.Printf("%s %s%s", c.Paint(Faint, "      |"), strings.Map(blank, string(line[:caret])), c.Paint(style, "^"))
		}
	}
	c.Diff(details)
}

func blank(r rune) rune {
	if unicode.IsSpace(r) {
		return r
	}
	return ' '
}

// Diff writes text, and colours the lines of a unified diff in it.
func (c *Console) Diff(text string) {
	inDiff := false
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			line = c.Paint(Bold, line)
			inDiff = true
		case !inDiff:
		case strings.HasPrefix(line, "@@"):
			line = c.Paint(Cyan, line)
		case strings.HasPrefix(line, "-"):
			line = c.Paint(Red, line)
		case strings.HasPrefix(line, "+"):
			line = c.Paint(Green, line)
		}
		c.Printf("%s", line)
	}
}

// Count returns a number with its noun: "1 story", "2 stories".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok {
		noun = stem + "ie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
