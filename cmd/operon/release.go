package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/engine"
)

type releaseOptions struct{ installation installationFlags }

func releaseCommand() *cobra.Command {
	var o releaseOptions
	cmd := &cobra.Command{
		Use:   "release BUNDLE...",
		Short: "Take a retired bundle's finalizers and webhooks off the cluster",
		Long: `Release removes a bundle's webhooks, finalizers and marks, and all that operon keeps of it. It leaves its children in place.
It needs none of the bundle's files, and can be repeated. Remove the files first, or stop operon: a bundle that runs puts it all back.`,
		Example: `  kubectl -n operon-system delete deployment operon --cascade=foreground
  operon release webapp`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	o.installation.add(cmd.Flags())
	cmd.Flags().StringSliceVar(&o.installation.options.WatchNamespaces, "watch-namespace", nil, "a namespace that the installation was confined to; may be repeated")
	return cmd
}

func (o *releaseOptions) run(cmd *cobra.Command, bundles []string) error {
	config, err := loadKubeconfig(o.installation.kubeconfig, o.installation.context)
	if err != nil {
		return err
	}
	log, err := newLogger("console", "info")
	if err != nil {
		return err
	}
	var errs []error
	for _, bundle := range bundles {
		options := o.installation.options
		options.Log = log.Named(bundle)
		if err := engine.Release(cmd.Context(), config, options, bundle); err != nil {
			errs = append(errs, fmt.Errorf("release %s: %w", bundle, err))
		}
	}
	return errors.Join(errs...)
}
