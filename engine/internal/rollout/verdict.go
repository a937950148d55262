package rollout

import (
	"fmt"
	"strings"
)

// maxExamples is how many findings of one sort are spelt out.
const maxExamples = 5

// Findings are the things of one sort that a rehearsal has found.
type Findings struct {
	Count    int      `json:"count"`
	Examples []string `json:"examples,omitempty"`
}

// Add counts one more. The example is only asked for if there is room for it.
func (f *Findings) Add(example func() string) {
	f.Count++
	if len(f.Examples) < maxExamples {
		f.Examples = append(f.Examples, example())
	}
}

// Verdict is what a new revision would do that the last good one would not.
type Verdict struct {
	// Deletions are objects that would be deleted, and Failures parents that would newly fail.
	Deletions Findings `json:"deletions"`
	Failures  Findings `json:"failures"`
	// Unfinalized are parents that would lose steps of their finalize.
	Unfinalized Findings `json:"unfinalized,omitzero"`
	// Restarts are objects whose pods would restart, or whose create-once template changes.
	Restarts Findings `json:"restarts"`
}

// NeedsApproval reports whether the revision is held until a person approves it.
func (v Verdict) NeedsApproval() bool {
	return v.Deletions.Count+v.Unfinalized.Count+v.Failures.Count > 0
}

// Count returns the number of findings of all sorts.
func (v Verdict) Count() int {
	return v.Deletions.Count + v.Unfinalized.Count + v.Failures.Count + v.Restarts.Count
}

// Harmless reports whether the revision can run for every parent at once.
func (v Verdict) Harmless() bool { return v.Count() == 0 }

// String sums the verdict up in a line, with one example of each sort.
func (v Verdict) String() string {
	var parts []string
	add := func(f Findings, what string) {
		if f.Count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s, such as %s", f.Count, what, f.Examples[0]))
		}
	}
	add(v.Deletions, "would be deleted")
	add(v.Unfinalized, "would lose finalize steps")
	add(v.Failures, "would newly fail")
	add(v.Restarts, "would restart")
	if len(parts) == 0 {
		return "nothing would be deleted, fail or restart"
	}
	return strings.Join(parts, "; ")
}
