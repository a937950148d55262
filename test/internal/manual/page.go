// Package manual reads the project's pages, and runs their commands as a reader would.
package manual

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A Page is a Markdown file.
type Page struct {
	// Anchors are those that GitHub gives the headings.
	Anchors []string
	// Prose is the text outside fenced blocks.
	Prose  string
	Blocks []Block
}

// A Block is a fenced block of commands.
type Block struct {
	// Section is the anchor of the heading above it, and Number counts that section's blocks from 1.
	Section string
	Number  int
	Script  string
	// Output is the text block directly below it, if there is one.
	Output string
}

var (
	// piece is a fenced block with the text block below it, or else a heading.
	piece = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```(?:\n\n```text\n(.*?)^```)?|^#+ ([^\n]*)")
	// notInAnchor is what GitHub drops from a heading.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// Read parses a page. Commands must be fenced as sh, so that none hides from the tests under another name.
func Read(t testing.TB, file string) Page {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	page := Page{Prose: piece.ReplaceAllString(string(data), "$4")}
	section := ""
	number := 0
	for _, match := range piece.FindAllStringSubmatch(string(data), -1) {
		language := match[1]
		heading := match[4]
		switch {
		case heading != "":
			section = page.newAnchor(heading)
			page.Anchors = append(page.Anchors, section)
			number = 0
		case language == "sh":
			number++
			page.Blocks = append(page.Blocks, Block{Section: section, Number: number, Script: match[2], Output: match[3]})
		case !slices.Contains([]string{"yaml", "json", "go", "text"}, language):
			t.Errorf("%s#%s has a block fenced as %q; use sh for commands, or else yaml, json, go or text", file, section, language)
		}
	}
	return page
}

// newAnchor numbers a heading that the page has had before.
func (p Page) newAnchor(heading string) string {
	plain := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := plain
	for n := 1; slices.Contains(p.Anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", plain, n)
	}
	return anchor
}

// Block returns one block of a section, and fails the test if there is none.
func (p Page) Block(t testing.TB, section string, number int) Block {
	t.Helper()
	for _, b := range p.Blocks {
		if b.Section == section && b.Number == number {
			return b
		}
	}
	t.Fatalf("the page has no block %d of commands in #%s", number, section)
	return Block{}
}
