package main

import (
	"fmt"
	"strings"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/engine"
)

// mostRequests is how many requests the text shows. There may be one for every pod.
const mostRequests = 10

var actionStyles = map[engine.ChangeAction]console.Style{
	engine.Created:  console.Green,
	engine.Changed:  console.Cyan,
	engine.Replaced: console.Yellow,
	engine.Deleted:  console.Red,
}

var outcomes = map[string]string{
	engine.OutcomeAtOnce: "would run at once",
	engine.OutcomeWaves:  "would be rolled out in waves",
	engine.OutcomeHeld:   "would be Held until it is approved",
}

func printDiffSummary(out *console.Console, report engine.DiffReport) {
	out.Printf("%s", out.Paint(console.Bold, headline(report)))
	printChanges(out, report.Changes)
	if len(report.Admissions) > 0 {
		heading(out, "Admissions:")
		printChanges(out, report.Admissions)
	}
	if len(report.Requests) > 0 {
		heading(out, "Admission would answer these requests differently:")
		printRequests(out, report.Requests)
	}
	if len(report.Problems) > 0 {
		heading(out, "These steps do not finish here, so their objects are not compared:")
	}
	for _, problem := range report.Problems {
		out.Printf("  %s", problem)
	}
	for _, id := range report.IdleOverlays {
		heading(out, fmt.Sprintf("The overlay %s matches no child.", id))
	}
	for _, f := range report.Rollouts {
		heading(out, fmt.Sprintf("Revision %s of %s %s.", f.Revision, f.Bundle, outcomes[f.Outcome]))
		for _, line := range verdictLines(f.Rehearsal) {
			out.Printf("  %s", line)
		}
	}
}

func heading(out *console.Console, text string) { out.Printf("\n%s", out.Paint(console.Bold, text)) }

func headline(report engine.DiffReport) string {
	if len(report.Changes) == 0 {
		if report.Differs() {
			return "no changes to objects"
		}
		return "no changes"
	}
	counts := map[engine.ChangeAction]int{}
	restarts := 0
	for _, c := range report.Changes {
		counts[c.Action]++
		if c.Restarts {
			restarts++
		}
	}
	var parts []string
	for _, action := range []engine.ChangeAction{engine.Created, engine.Changed, engine.Replaced, engine.Deleted} {
		if counts[action] > 0 || action != engine.Replaced {
			parts = append(parts, fmt.Sprint(counts[action], " ", action))
		}
	}
	return fmt.Sprintf("%s; %s would restart", strings.Join(parts, ", "), console.Count(restarts, "workload"))
}

func printChanges(out *console.Console, changes []engine.Change) {
	for _, c := range changes {
		restarts := ""
		if c.Restarts {
			restarts = out.Paint(console.Yellow, "  (restarts)")
		}
		out.Printf("  %s %s%s", out.Paint(actionStyles[c.Action], fmt.Sprintf("%-8s", c.Action)), c.Object, restarts)
	}
}

func printRequests(out *console.Console, requests []engine.RequestChange) {
	for _, r := range requests[:min(len(requests), mostRequests)] {
		refused := ""
		if r.Refused {
			refused = out.Paint(console.Red, "  (refused)")
		}
		out.Printf("  %-8s %s%s", r.Operation, r.Object, refused)
	}
	if more := len(requests) - mostRequests; more > 0 {
		out.Printf("  and %d more, which -o yaml lists", more)
	}
}

func printDifferences(out *console.Console, report engine.DiffReport) {
	for _, changes := range [][]engine.Change{report.Changes, report.Admissions} {
		for _, c := range changes {
			if c.Diff != "" {
				out.Diff("\n" + c.Diff)
			}
		}
	}
	for _, r := range report.Requests[:min(len(report.Requests), mostRequests)] {
		out.Diff("\non " + r.Operation + ":\n" + r.Diff)
	}
}
