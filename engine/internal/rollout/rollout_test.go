package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/operon-dev/operon/rules"
)

func TestNextMove(t *testing.T) {
	running := Committed("old")
	in := func(phase Phase) Record { return Record{Stable: "old", Next: "new", Phase: phase} }
	for name, c := range map[string]struct {
		record Record
		facts  Facts
		want   Move
	}{
		"a first install":                 {Record{}, Facts{Files: "new"}, Commit},
		"no change":                       {running, Facts{Files: "old"}, Rest},
		"broken files":                    {running, Facts{}, Rest},
		"new files":                       {running, Facts{Files: "new"}, Rehearse},
		"new files in a pause":            {running, Facts{Files: "new", Halted: true}, Rest},
		"new files, unguarded":            {running, Facts{Files: "new", Immediate: true}, Commit},
		"a hold":                          {in(Held), Facts{Files: "new"}, Rest},
		"a hold, unguarded":               {in(Held), Facts{Files: "new", Immediate: true}, Commit},
		"an approved hold":                {in(Held), Facts{Files: "new", Approved: true}, Rehearse},
		"the same, with broken files":     {in(Held), Facts{Approved: true}, Rest},
		"an old hold":                     {in(Held), Facts{Files: "new", Recheck: true}, Rehearse},
		"a wave":                          {in(RollingOut), Facts{Files: "new"}, CheckWave},
		"a wave, with broken files":       {in(RollingOut), Facts{}, CheckWave},
		"a wave in a pause":               {in(RollingOut), Facts{Files: "new", Halted: true}, Rest},
		"newer files during a wave":       {in(RollingOut), Facts{Files: "newer"}, Rehearse},
		"a revert during a wave":          {in(RollingOut), Facts{Files: "old"}, Commit},
		"a rollback that Git approves":    {in(RolledBack), Facts{Files: "new", Approved: true, Recheck: true}, Rest},
		"a rollback that is to be redone": {in(RolledBack), Facts{Files: "new", Retry: true}, Rehearse},
	} {
		if got := c.record.NextMove(c.facts); got != c.want {
			t.Errorf("%s: the move is %q, want %q", name, got, c.want)
		}
	}
}

var restarting = Verdict{Restarts: Findings{Count: 1}}

func fleet(size, canaries int) (affected []Affected) {
	for i := range size {
		affected = append(affected, Affected{Key: fmt.Sprint("App/default/a", i), Canary: i < canaries})
	}
	return affected
}

func TestEachParentIsInExactlyOneWave(t *testing.T) {
	for _, c := range []struct {
		size, canaries int
		waves          []rules.Wave
		want           []int
	}{
		{size: 1, want: []int{1, 0}},
		{size: 3, want: []int{1, 1, 1}},
		{size: 5000, want: []int{1, 499, 2000, 2500}},
		{size: 100, canaries: 20, want: []int{20, 30, 50}},
		{size: 5000, waves: []rules.Wave{{Percent: 50}}, want: []int{2500, 2500}},
		{size: 10, waves: []rules.Wave{{Percent: 100}}, want: []int{10}},
	} {
		affected := fleet(c.size, c.canaries)
		next := &rules.Bundle{Revision: "new", Rollout: rules.Rollout{Waves: c.waves}}
		var sizes []int
		record := Committed("old").AfterRehearsal(next, restarting, affected, false)
		for ; record.Phase == RollingOut; record = record.AfterHealthyWave() {
			sizes = append(sizes, len(slices.DeleteFunc(slices.Clone(affected), func(a Affected) bool { return !record.InWave(a.Key) })))
			if isLast := record.Wave == len(record.Waves)-1; record.Moved("") != isLast {
				t.Errorf("the rules without watch have moved in wave %d: %t", record.Wave+1, !isLast)
			}
		}
		if !slices.Equal(sizes, c.want) || record.Stable != "new" {
			t.Errorf("%+v gives waves of %v, and ends at %q", c, sizes, record.Stable)
		}
	}
}

// A leader may be replaced by a later release in mid-rollout.
func TestStoredRecordKeepsItsMeaning(t *testing.T) {
	const stored = `{"stable":"old","next":"new","phase":"RollingOut",` +
		`"verdict":{"deletions":{"count":0},"failures":{"count":0},"restarts":{"count":1}},` +
		`"waves":[{"ranks":[106880165445757372]},{"upTo":346000209460013311},{"upTo":18446744073709551615}],` +
		`"deadline":"2030-01-01T00:00:00Z","excuses":"DYosPA=="}`
	record := Committed("old").AfterRehearsal(&rules.Bundle{Revision: "new"}, restarting, fleet(3, 0), false)
	record = record.Begin(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Excuses{}.With("App/default/a0", "the Ready condition"))
	if text, err := json.Marshal(record); err != nil || string(text) != stored {
		t.Errorf("the record is stored as\n%s\nwith the error %v, want\n%s", text, err, stored)
	}
}
