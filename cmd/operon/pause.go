package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/engine"
)

func pauseCommand() *cobra.Command {
	return switchCommand(&cobra.Command{
		Use:   "pause BUNDLE...",
		Short: "Have a bundle's rules write nothing",
		Long: `Pause has a bundle's rules write nothing until operon resume, also after a restart. Admission goes on.
To pause one object, give it the annotation operon.dev/paused: "true".`,
		Example: "  operon pause webapp",
	}, (*engine.Installation).Pause, "is paused")
}

func resumeCommand() *cobra.Command {
	return switchCommand(&cobra.Command{
		Use:     "resume BUNDLE...",
		Short:   "End a bundle's pause",
		Long:    "Resume ends a pause. The rules catch up with all that has changed meanwhile, and a rollout goes on where it was.",
		Example: "  operon resume webapp",
	}, (*engine.Installation).Resume, "is resumed")
}

// switchCommand completes a command that does one thing to each bundle that it is given.
func switchCommand(cmd *cobra.Command, act func(*engine.Installation, context.Context, string) error, done string) *cobra.Command {
	var flags installationFlags
	flags.add(cmd.Flags())
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, bundles []string) error {
		installation, err := flags.connect()
		if err != nil {
			return err
		}
		var errs []error
		for _, bundle := range bundles {
			if err := act(installation, cmd.Context(), bundle); err != nil {
				errs = append(errs, err)
				continue
			}
			console.New(cmd.OutOrStdout()).Printf("%s %s", bundle, done)
		}
		return errors.Join(errs...)
	}
	return cmd
}
