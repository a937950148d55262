package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/explain"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

type explainOptions struct {
	rules   input.Rules
	preview previewFlags
	format  *console.Format
}

func explainCommand() *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain KIND/NAME",
		Short: "Show what each step does for one object, and why",
		Long: `Explain copies a cluster, or the objects given with -f, into the simulator and runs the rules there. It shows
the filter that excludes the object, or each step with its outcome, its objects and what it read. It writes nothing.

On a cluster the rules are those that run there, unless --rules names others.`,
		Example: `  operon explain webapp/shop -n prod
  operon explain deployment/shop --rules examples/webapp -f examples/webapp/tests/shop.yaml`,
		Args: cobra.RangeArgs(1, 2),
		RunE: o.run,
	}
	o.rules.AddFlags(cmd.Flags())
	o.preview.add(cmd.Flags())
	o.format = console.FormatFlag(cmd.Flags(), "text", "yaml", "json")
	return cmd
}

func (o *explainOptions) run(cmd *cobra.Command, args []string) error {
	log := console.New(cmd.ErrOrStderr())
	defer log.Done()
	options, err := o.preview.options(cmd, log, o.rules.Namespace)
	if err != nil {
		return err
	}
	bundles, err := o.bundles(cmd.Context(), options)
	if err != nil {
		return err
	}
	explanation, err := engine.Explain(cmd.Context(), options, bundles, strings.Join(args, "/"))
	if err != nil {
		return err
	}
	log.Done()
	tree := explain.Tree(explanation)
	if o.format.IsData() {
		return o.format.Write(cmd.OutOrStdout(), tree)
	}
	tree.Print(console.New(cmd.OutOrStdout()))
	return nil
}

func (o *explainOptions) bundles(ctx context.Context, options engine.PreviewOptions) ([]*rules.Bundle, error) {
	if len(o.rules.Dirs) > 0 || options.Cluster == nil {
		return o.rules.Load()
	}
	bundles, err := mustBeRunning(ctx, options)
	if err != nil {
		return nil, err
	}
	return o.rules.Reload(bundles)
}
