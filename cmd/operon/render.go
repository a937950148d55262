package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/cmd/operon/internal/object"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

type renderOptions struct {
	rules        input.Rules
	objects      objectFlags
	replies      []string
	format       *console.Format
	advance      time.Duration
	records, raw bool
}

func renderCommand() *cobra.Command {
	var o renderOptions
	cmd := &cobra.Command{
		Use:   "render --rules DIR -f FILE...",
		Short: "Print what rules make of objects, with no cluster",
		Long: `Render admits the objects to a simulated cluster, runs the engine until it settles, and prints every
object there. Steps that wait or fail are listed on standard error, and a failure or a refusal exits with 1.`,
		Example: `  operon render --rules examples/webapp -f examples/webapp/tests/shop.yaml
  kubectl get webapps -o yaml | operon render --rules examples/webapp --set webapp.domain=example.com -f - -o name`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.rules.AddFlags(cmd.Flags())
	o.objects.add(cmd.Flags())
	addRepliesFlag(cmd.Flags(), &o.replies)
	o.format = console.FormatFlag(cmd.Flags(), "yaml", "json", "name")
	cmd.Flags().DurationVar(&o.advance, "advance", 0, "move the clock this far before printing")
	cmd.Flags().BoolVar(&o.records, "records", false, "print the exported records instead of the objects")
	cmd.Flags().BoolVar(&o.raw, "raw", false, "print objects as they are stored: in that version, with uid, managedFields, and operon's own keys")
	return cmd
}

func (o *renderOptions) run(cmd *cobra.Command) error {
	if o.records && !o.format.IsData() {
		return errors.New("records have no names; use -o yaml or -o json")
	}
	bundles, err := o.rules.Load()
	if err != nil {
		return err
	}
	objects, err := o.objects.read(cmd)
	if err != nil {
		return err
	}
	replies, err := input.ReadReplies(o.replies)
	if err != nil {
		return err
	}
	sandbox := engine.NewSandbox(engine.SimulationOptions{Namespace: o.rules.Namespace, Get: replies.Answer})
	defer sandbox.Close()
	if err := sandbox.Load(bundles...); err != nil {
		return err
	}
	// What is not refused is printed all the same.
	cluster := o.objects.open(sandbox)
	errs := []error{submit(cmd, cluster, objects)}
	if o.advance > 0 {
		errs = append(errs, sandbox.Advance(o.advance))
	}
	errs = append(errs, o.printResult(cmd, cluster, sandbox.Records()))
	log := console.New(cmd.ErrOrStderr())
	for _, problem := range sandbox.Problems() {
		if problem.Failed {
			errs = append(errs, errors.New(problem.String()))
		} else {
			log.Printf("%s", log.Paint(console.Yellow, problem.String()))
		}
	}
	return errors.Join(errs...)
}

func submit(cmd *cobra.Command, cluster *engine.SandboxCluster, objects []input.Object) error {
	log := console.New(cmd.ErrOrStderr())
	defer log.Done()
	applied := 0
	return cluster.Submit(cmd.Context(), objects, func(obj input.Object, warnings []string) {
		for _, field := range cluster.UnknownFields(obj.Unstructured) {
			warnf(log, "%s: %s: %s%s", obj.Pos, names.Of(obj.Unstructured), field, rules.Suggest(field.Name, field.Known))
		}
		for _, warning := range warnings {
			warnf(log, "%s: %s", names.Of(obj.Unstructured), warning)
		}
		applied++
		log.Progress("applied %d of %d objects", applied, len(objects))
	})
}

func warnf(log *console.Console, format string, args ...any) {
	log.Printf("%s %s", log.Paint(console.Yellow, "warning:"), fmt.Sprintf(format, args...))
}

func (o *renderOptions) printResult(cmd *cobra.Command, cluster *engine.SandboxCluster, records []engine.Record) error {
	if o.records {
		return o.printRecords(cmd.OutOrStdout(), records)
	}
	if len(records) > 0 {
		console.New(cmd.ErrOrStderr()).Printf("%s exported; --records prints them", console.Count(len(records), "record"))
	}
	return o.printObjects(cmd.OutOrStdout(), cluster)
}

func (o *renderOptions) printObjects(w io.Writer, cluster *engine.SandboxCluster) error {
	objects := cluster.Results()
	if !o.raw {
		var err error
		if objects, err = cluster.AsGiven(objects); err != nil {
			return err
		}
	}
	items := []any{}
	for _, obj := range objects {
		if !o.raw {
			obj = engine.Clean(obj)
		}
		items = append(items, obj.Object)
		if o.format.String() == "name" {
			fmt.Fprintln(w, names.Of(obj))
		}
	}
	return o.print(w, items, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
}

func (o *renderOptions) printRecords(w io.Writer, records []engine.Record) error {
	items := []any{}
	for _, r := range records {
		items = append(items, r.Data)
	}
	return o.print(w, items, items)
}

// print writes a YAML document for each item, or list as JSON.
func (o *renderOptions) print(w io.Writer, items []any, list any) error {
	switch o.format.String() {
	case "json":
		return o.format.Write(w, list)
	case "yaml":
		text, err := object.YAML(items...)
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		return err
	}
	return nil
}
