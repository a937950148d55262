package decide

import (
	"math/rand/v2"
	"testing"
)

func TestFates(t *testing.T) {
	for name, c := range map[string]struct {
		facts Facts
		want  Fate
	}{
		"a child that is named":                        {Facts{Parent: Living, Interest: Wanted}, Stay},
		"a child that nothing names":                   {Facts{Parent: Living}, End},
		"a child of a step that fails or waits":        {Facts{Parent: Living, Interest: Unknown}, Stay},
		"a kept child that nothing names":              {Facts{Parent: Living, Keep: true}, Stay},
		"a kept child of a renamed rule":               {Facts{Parent: Living, Keep: true, Outdated: true}, Renew},
		"a restored child of a step that waits":        {Facts{Parent: Living, Interest: Unknown, Inherited: true, Outdated: true, Restored: true, SeenToGo: true}, Renew},
		"an orphan under the next parent":              {Facts{Parent: Living, Interest: Wanted, Inherited: true, Owned: true, SeenToGo: true}, Stay},
		"a loose child of a parent that was replaced":  {Facts{Parent: Living, Interest: Wanted, Inherited: true, SeenToGo: true}, End},
		"the same, unseen, as after a restore":         {Facts{Parent: Living, Interest: Wanted, Inherited: true}, Stay},
		"an owned child of a parent that was replaced": {Facts{Parent: Living, Inherited: true, Owned: true, Collected: true}, Stay},

		"an owned child after finalize":            {Facts{Parent: Finalized, Owned: true, Collected: true}, Stay},
		"the same in a rule with an order":         {Facts{Parent: Finalized, Owned: true, Collected: true, Ordered: true}, End},
		"the same, as its parent orphans it":       {Facts{Parent: Finalized, Owned: true, Collected: true, Ordered: true, Orphaning: true}, Stay},
		"the same, once it has been orphaned":      {Facts{Parent: Finalized, Owned: true, Ordered: true}, Stay},
		"a loose child after finalize":             {Facts{Parent: Finalized}, End},
		"a loose child, as its parent orphans it":  {Facts{Parent: Finalized, Orphaning: true}, Abandon},
		"a retained child after finalize":          {Facts{Parent: Finalized, Keep: true, Ordered: true}, Stay},
		"a loose child whose parent is gone":       {Facts{Parent: Gone}, End},
		"a shared child whose parent is gone":      {Facts{Parent: Gone, Shared: true, Owned: true}, End},
		"an orphan whose parent is gone":           {Facts{Parent: Gone, Owned: true}, Stay},
		"a loose orphan whose parent is gone":      {Facts{Parent: Gone, Orphaning: true}, Abandon},
		"a restored child that has no parent yet":  {Facts{Parent: Gone, Restored: true}, AwaitParent},
		"a loose child whose parent is not chosen": {Facts{Parent: Unwatched}, Stay},

		"a mark that is wanted":                   {Facts{Mark: true, Parent: Living, Interest: Wanted}, Stay},
		"a mark of a step that fails":             {Facts{Mark: true, Parent: Living, Interest: Unknown}, Stay},
		"a mark that nothing names":               {Facts{Mark: true, Parent: Living}, End},
		"a mark whose parent is not chosen":       {Facts{Mark: true, Parent: Unwatched}, End},
		"the same, made by another installation":  {Facts{Mark: true, Parent: Unwatched, Foreign: true}, Stay},
		"a mark whose parent orphans its objects": {Facts{Mark: true, Parent: Gone, Orphaning: true}, End},
		"a restored mark that has no parent yet":  {Facts{Mark: true, Parent: Gone, Restored: true}, AwaitParent},
	} {
		got, why := c.facts.Decide()
		if got != c.want || (got == End) != (why != "") {
			t.Errorf("%s: the fate is %q, because %q; want %q", name, got, why, c.want)
		}
	}
}

func TestNoChildEndsWithoutAPositiveAnswer(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	flip := func() bool { return dice.IntN(2) == 0 }
	for range 20_000 {
		f := Facts{
			Parent: []ParentState{Living, Finalized, Unwatched, Gone}[dice.IntN(4)], Interest: []Interest{Unwanted, Unknown, Wanted}[dice.IntN(3)],
			Orphaning: flip(), Ordered: flip(), Shared: flip(), Owned: flip(), Keep: flip(), Collected: flip(),
			Restored: flip(), Foreign: flip(), Inherited: flip(), SeenToGo: flip(), Outdated: flip(),
		}
		isSafe := f.Keep || f.Parent == Unwatched || (f.Parent != Living && f.Orphaning) || (f.Parent == Gone && f.Restored) ||
			(f.Parent == Living && f.Interest != Unwanted && (f.Restored || !f.SeenToGo))
		if fate, why := f.Decide(); fate == End && isSafe {
			t.Fatalf("%+v ends, because %s", f, why)
		}
	}
}
