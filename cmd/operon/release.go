package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/engine"
)

type releaseOptions struct {
	installation installationFlags
	all          bool
}

func releaseCommand() *cobra.Command {
	var o releaseOptions
	cmd := &cobra.Command{
		Use:   "release BUNDLE... | --all",
		Short: "Take a retired bundle's finalizers and webhooks off the cluster",
		Long: `Release removes a bundle's webhooks, finalizers and marks, and all that operon keeps of it. It leaves its children in place.
It needs none of the bundle's files, and can be repeated. Remove the files first, or stop operon: a bundle that runs puts it all back.`,
		Example: `  # After its files have been removed
  operon release webapp

  # To uninstall
  kubectl -n operon-system delete deployment operon --cascade=foreground
  operon release --all`,
		RunE: o.run,
	}
	o.installation.add(cmd.Flags())
	cmd.Flags().StringSliceVar(&o.installation.options.WatchNamespaces, "watch-namespace", nil, "a namespace that the installation was confined to; may be repeated")
	cmd.Flags().BoolVar(&o.all, "all", false, "release every bundle of an installation that has stopped, and delete its ledger, Lease and certificate")
	return cmd
}

func (o *releaseOptions) run(cmd *cobra.Command, bundles []string) error {
	if o.all == (len(bundles) > 0) {
		return errors.New("either name the bundles to release, or give --all")
	}
	config, err := loadKubeconfig(o.installation.kubeconfig, o.installation.context)
	if err != nil {
		return err
	}
	log, err := newLogger("console", "info")
	if err != nil {
		return err
	}
	options := o.installation.options
	if o.all {
		options.Log = log
		return engine.ReleaseAll(cmd.Context(), config, options)
	}
	var errs []error
	for _, bundle := range bundles {
		options.Log = log.Named(bundle)
		if err := engine.Release(cmd.Context(), config, options, bundle); err != nil {
			errs = append(errs, fmt.Errorf("release %s: %w", bundle, err))
		}
	}
	return errors.Join(errs...)
}
