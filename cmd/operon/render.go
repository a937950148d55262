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
	"github.com/operon-dev/operon/cmd/operon/internal/offline"
	"github.com/operon-dev/operon/engine"
)

type renderOptions struct {
	rules input.Rules
	objectFlags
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
	o.add(cmd.Flags())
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
	sim := offline.New(engine.SimulationOptions{Namespace: o.rules.Namespace})
	defer sim.Close()
	cluster, err := o.submit(cmd, sim, bundles)
	if cluster == nil {
		return err
	}
	if o.advance > 0 {
		err = errors.Join(err, sim.Advance(o.advance))
	}
	log, records := console.New(cmd.ErrOrStderr()), sim.Records()
	if o.records {
		err = errors.Join(err, o.printRecords(cmd.OutOrStdout(), records))
	} else if err = errors.Join(err, o.printObjects(cmd.OutOrStdout(), cluster)); len(records) > 0 {
		log.Printf("%s exported; --records prints them", console.Count(len(records), "record"))
	}
	for _, problem := range sim.Problems() {
		if problem.Failed {
			err = errors.Join(err, errors.New(problem.String()))
		} else {
			log.Printf("%s", log.Paint(console.Yellow, problem.String()))
		}
	}
	return err
}

func (o *renderOptions) printObjects(w io.Writer, cluster *offline.Cluster) error {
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
			obj = object.Clean(obj)
		}
		if items = append(items, obj.Object); o.format.String() == "name" {
			fmt.Fprintln(w, object.Name(obj))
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
