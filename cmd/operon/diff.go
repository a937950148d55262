package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// The exit codes of kubectl diff.
const (
	exitDifferent = 1
	exitTrouble   = 2
)

type diffOptions struct {
	rules, old input.Rules
	preview    previewFlags
	summary    bool
	format     *console.Format
}

func diffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff --rules NEW",
		Short: "Show what new rules would create, change, delete and restart",
		Long: `Diff copies a cluster, or the objects given with -f, into the simulator and runs the new rules there.
It writes nothing. The old rules run first, and the comparison starts from their result: they are those that
run in the cluster, unless an --old flag names others. Diff also gives the verdict of the rehearsal.

It exits with 0 if nothing would change, 1 if something would or a step would fail, and 2 on an error.`,
		Example: `  operon diff --rules ./webapp --params params.yaml
  operon diff --set webapp.domain=b.example
  operon diff --old-rules examples/webapp --rules ./webapp -f apps/
  operon diff --rules ./webapp --old-set webapp.domain=a.example --set webapp.domain=b.example -f apps/`,
		Args: func(cmd *cobra.Command, args []string) error { return trouble(cobra.NoArgs(cmd, args)) },
		RunE: o.run,
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return trouble(err) })
	flags := cmd.Flags()
	o.rules.AddFlags(flags)
	o.preview.add(flags)
	flags.StringArrayVar(&o.old.Dirs, "old-rules", nil, "the rules to compare with; those of --rules if only the parameters differ")
	flags.StringArrayVar(&o.old.ParamFiles, "old-params", nil, "like --params for the old rules, which have the new parameters unless this or --old-set is given")
	flags.StringArrayVar(&o.old.Sets, "old-set", nil, "like --set for the old rules")
	flags.BoolVar(&o.summary, "summary", false, "list the objects, without their differences")
	o.format = console.FormatFlag(flags, "text", "yaml", "json")
	return cmd
}

func trouble(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitTrouble, err}
}

// bundles returns the two sets of rules to compare. old is nil if the comparison starts from the objects as they are.
func (o *diffOptions) bundles(ctx context.Context, options engine.PreviewOptions) (old, next []*rules.Bundle, err error) {
	if len(o.rules.Dirs) == 0 && options.Cluster != nil {
		return o.runningWithOtherParams(ctx, options)
	}
	if next, err = o.rules.Load(); err != nil {
		return nil, nil, err
	}
	switch {
	case o.namesOld():
		if old, err = o.oldRules().Load(); err != nil {
			err = fmt.Errorf("%w\nthat is in the old rules, which get the parameters of the new unless you give --old-params or --old-set", err)
		}
	case options.Cluster != nil:
		return o.runningOf(ctx, options, next)
	}
	return old, next, err
}

func (o *diffOptions) namesOld() bool {
	return len(o.old.Dirs)+len(o.old.ParamFiles)+len(o.old.Sets) > 0
}

// oldRules takes from the new rules what the --old flags leave open.
func (o *diffOptions) oldRules() input.Rules {
	old := o.rules
	if len(o.old.ParamFiles)+len(o.old.Sets) > 0 {
		old.ParamFiles = o.old.ParamFiles
		old.Sets = o.old.Sets
	}
	if len(o.old.Dirs) > 0 {
		old.Dirs = o.old.Dirs
	}
	return old
}

func (o *diffOptions) runningWithOtherParams(ctx context.Context, options engine.PreviewOptions) (old, next []*rules.Bundle, err error) {
	if o.namesOld() || len(o.rules.ParamFiles)+len(o.rules.Sets) == 0 {
		return nil, nil, errors.New("name the new rules with --rules DIR, or give the running ones other parameters with --set or --params")
	}
	if old, err = mustBeRunning(ctx, options); err != nil {
		return nil, nil, err
	}
	if next, err = o.rules.Reload(old); err != nil {
		return nil, nil, err
	}
	next = slices.DeleteFunc(rules.Combine(next), isAmong(old))
	old, err = o.counterparts(old, next)
	return old, next, err
}

// isAmong returns a function that reports whether a revision is one of some.
func isAmong(bundles []*rules.Bundle) func(*rules.Bundle) bool {
	return func(b *rules.Bundle) bool {
		return slices.ContainsFunc(bundles, func(other *rules.Bundle) bool { return other.Name == b.Name && other.Revision == b.Revision })
	}
}

// besideRunning returns the named bundles with the overlays of those that run, and the running ones whose overlays they change.
func besideRunning(named, running []*rules.Bundle) []*rules.Bundle {
	all := slices.Clone(named)
	for _, b := range running {
		if i := slices.IndexFunc(named, func(other *rules.Bundle) bool { return other.Name == b.Name }); i >= 0 {
			all[i] = named[i].WithLayers(b.Layers)
		} else {
			all = append(all, b)
		}
	}
	all = rules.Combine(all)
	return append(all[:len(named)], slices.DeleteFunc(all[len(named):], isAmong(running))...)
}

// runningOf returns the running revisions of the named bundles, and the new ones as they would run.
func (o *diffOptions) runningOf(ctx context.Context, options engine.PreviewOptions, named []*rules.Bundle) (old, next []*rules.Bundle, err error) {
	old, err = running(ctx, options)
	if apierrors.IsForbidden(err) {
		options.Note("you may not read the running rules, which are kept in Secrets of " + options.Namespace + ", so there is no rehearsal")
		return nil, named, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w; or name them with --old-rules", err)
	}
	for _, b := range named {
		i := slices.IndexFunc(old, func(other *rules.Bundle) bool { return other.Name == b.Name })
		switch {
		case i < 0:
			options.Note(fmt.Sprintf("the installation %q in %s has no revision of %s, so this one would run at once", options.Name, options.Namespace, b.Name))
		case len(o.rules.ParamFiles)+len(o.rules.Sets) == 0:
			noteOtherParams(options.Note, old[i], b)
		}
	}
	next = besideRunning(named, old)
	old, err = o.counterparts(old, next)
	return old, next, err
}

// counterparts returns the running bundles that have a new revision. It loads them as those were, so that both read the same in the variable operon.
func (o *diffOptions) counterparts(running, next []*rules.Bundle) ([]*rules.Bundle, error) {
	running = slices.DeleteFunc(running, func(b *rules.Bundle) bool {
		return !slices.ContainsFunc(next, func(other *rules.Bundle) bool { return other.Name == b.Name })
	})
	return input.Rules{Namespace: o.rules.Namespace}.Reload(running)
}

func (o *diffOptions) run(cmd *cobra.Command, _ []string) error {
	report, err := o.compare(cmd)
	if err != nil {
		return trouble(err)
	}
	if err := o.print(cmd, report); err != nil {
		return trouble(err)
	}
	if report.Differs() {
		return &exitError{code: exitDifferent}
	}
	return nil
}

func (o *diffOptions) compare(cmd *cobra.Command) (engine.DiffReport, error) {
	if o.preview.onCluster() && o.preview.objects.namespace != "" {
		return engine.DiffReport{}, errors.New("on a cluster, diff looks at every namespace; leave out -n")
	}
	log := console.New(cmd.ErrOrStderr())
	defer log.Done()
	options, err := o.preview.options(cmd, log, o.rules.Namespace)
	if err != nil {
		return engine.DiffReport{}, err
	}
	old, next, err := o.bundles(cmd.Context(), options)
	if err != nil {
		return engine.DiffReport{}, err
	}
	return engine.Diff(cmd.Context(), options, old, next)
}

func (o *diffOptions) print(cmd *cobra.Command, report engine.DiffReport) error {
	if o.format.IsData() {
		return o.format.Write(cmd.OutOrStdout(), report)
	}
	out := console.New(cmd.OutOrStdout())
	printDiffSummary(out, report)
	if !o.summary {
		printDifferences(out, report)
	}
	return nil
}
