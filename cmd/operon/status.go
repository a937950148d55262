package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/engine"
)

type statusOptions struct {
	installation installationFlags
	format       *console.Format
	awaited      string
	timeout      time.Duration
}

// statusReport is what -o json prints.
type statusReport struct {
	Bundles []engine.BundleStatus `json:"bundles"`
}

func statusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status [BUNDLE]",
		Short: "Show which revision each bundle runs, and what fails or waits",
		Long: `Status shows what the installation's leader last said of its bundles. It reads only the cluster.

With --wait it returns once that revision runs for every object. It fails if the revision is held or rolled back, or at the timeout.`,
		Example: `  operon status
  operon status webapp -o json
  operon status webapp --wait 3f9c2a71b0de --timeout 30m`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	flags := cmd.Flags()
	o.installation.add(flags)
	o.format = console.FormatFlag(flags, "text", "yaml", "json")
	flags.StringVar(&o.awaited, "wait", "", "a revision to wait for, as operon lint prints it")
	flags.DurationVar(&o.timeout, "timeout", time.Hour, "how long to wait")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, args []string) error {
	if o.awaited != "" && len(args) == 0 {
		return errors.New("--wait needs the name of a bundle")
	}
	installation, err := o.installation.connect()
	if err != nil {
		return err
	}
	var report statusReport
	if len(args) == 0 {
		report.Bundles, err = installation.Status(cmd.Context())
	} else {
		report.Bundles, err = o.statusOf(cmd.Context(), installation, args[0])
	}
	if err != nil && len(report.Bundles) == 0 {
		return err
	}
	if o.format.IsData() {
		return errors.Join(o.format.Write(cmd.OutOrStdout(), report), err)
	}
	if len(report.Bundles) == 0 {
		options := o.installation.options
		return fmt.Errorf("the installation %q in the namespace %s has no bundles; check --name and --namespace", options.Name, options.Namespace)
	}
	return errors.Join(printStatus(cmd.OutOrStdout(), report.Bundles), err)
}

// statusOf returns the status of one bundle, once any wait has ended. It may come with an error.
func (o *statusOptions) statusOf(ctx context.Context, installation *engine.Installation, bundle string) (last []engine.BundleStatus, err error) {
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	for {
		status, err := installation.StatusOf(ctx, bundle)
		if err == nil {
			last = []engine.BundleStatus{status}
		}
		switch next := status.Next; {
		case o.awaited == "":
			return last, err
		case status.Revision == o.awaited && next == nil && status.State == engine.StateRunning:
			return last, nil
		case next != nil && next.Revision == o.awaited && next.State != engine.StateRollingOut && !next.Approved:
			return last, fmt.Errorf("revision %s is %s", o.awaited, next.State)
		}
		// An error is waited out too: the bundle may be new, or the server restarting.
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return last, errors.Join(fmt.Errorf("revision %s does not run after %s", o.awaited, o.timeout), err)
		}
	}
}

func printStatus(w io.Writer, bundles []engine.BundleStatus) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "BUNDLE\tSTATE\tREVISION\tNEXT\tFAILING\tWAITING")
	for _, b := range bundles {
		next := "-"
		if b.Next != nil {
			next = b.Next.Revision
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\n", b.Name, b.State, cmp.Or(b.Revision, "-"), next, b.Failing, b.Waiting)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, b := range bundles {
		if lines := details(b); len(lines) > 0 {
			fmt.Fprintf(&text, "\n%s:\n  %s\n", b.Name, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  "))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func details(b engine.BundleStatus) (lines []string) {
	if b.State == engine.StatePaused {
		lines = append(lines, "Its rules write nothing until you run: operon resume "+b.Name)
	}
	if b.Message != "" {
		lines = append(lines, b.Message)
	}
	lines = append(lines, b.Notes...)
	if b.Next != nil {
		lines = append(lines, nextDetails(b.Name, b.Next)...)
	}
	lines = append(lines, findingLines("failing", engine.Findings{Count: b.Failing, Examples: b.Failures})...)
	return append(lines, findingLines("waiting", engine.Findings{Count: b.Waiting, Examples: b.Waits})...)
}

func nextDetails(bundle string, next *engine.NextRevision) []string {
	switch next.State {
	case engine.StateHeld:
		lines := append([]string{fmt.Sprintf("Revision %s is held.", next.Revision)}, verdictLines(next.Rehearsal)...)
		return append(lines, "Revert the files, or run: operon approve "+bundle)
	case engine.StateRolledBack:
		return []string{
			fmt.Sprintf("Revision %s has been taken back: %s", next.Revision, next.Reason),
			"Mend or revert the files, or to try it again run: operon approve " + bundle,
		}
	}
	line := fmt.Sprintf("Revision %s is in wave %d of %d", next.Revision, next.Wave, next.Waves)
	if !next.Deadline.IsZero() {
		line += ", which has until " + next.Deadline.UTC().Format(time.RFC3339)
	}
	if next.Awaited == "" {
		return []string{line + "."}
	}
	return []string{line + ".", "It waits for " + next.Awaited}
}

// verdictLines spells out what a rehearsal has found.
func verdictLines(v engine.Verdict) (lines []string) {
	lines = append(lines, findingLines("would be deleted", v.Deletions)...)
	lines = append(lines, findingLines("would lose finalize steps", v.Unfinalized)...)
	lines = append(lines, findingLines("would newly fail", v.Failures)...)
	return append(lines, findingLines("would restart", v.Restarts)...)
}

func findingLines(what string, f engine.Findings) []string {
	if f.Count == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("%d %s:", f.Count, what)}
	for _, example := range f.Examples {
		lines = append(lines, "  "+example)
	}
	if more := f.Count - len(f.Examples); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return lines
}
