package docs

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

var (
	codeSpan = regexp.MustCompile("`[^`]*`")
	link     = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
)

func TestLinksLeadToAFileAndAHeading(t *testing.T) {
	pages := readPages(t)
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(page.Prose, ""), -1) {
			file := match[1]
			anchor := match[2]
			if strings.HasPrefix(file, "https://") {
				continue
			}
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := os.Stat(filepath.Join(controlplane.Root(t), target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, file)
			} else if anchor != "" && !slices.Contains(pages[target].Anchors, anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", name, anchor, target)
			}
		}
	}
}
