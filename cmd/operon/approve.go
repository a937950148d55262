package main

import (
	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
)

func approveCommand() *cobra.Command {
	var flags installationFlags
	var revision string
	cmd := &cobra.Command{
		Use:   "approve BUNDLE",
		Short: "Let a revision that is held go on",
		Long: `Approve lets one revision go on although it deletes objects or makes some fail. It still goes in waves.
For a revision that has been rolled back, it starts the waves again. See operon status for what it would do.`,
		Example: `  operon status webapp
  operon approve webapp

  # Exactly the revision that was reviewed, even before it arrives
  operon approve webapp --revision 3f9c2a71b0de`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			installation, err := flags.connect()
			if err != nil {
				return err
			}
			approved, err := installation.Approve(cmd.Context(), args[0], revision)
			if err != nil {
				return err
			}
			console.New(cmd.OutOrStdout()).Printf("revision %s of %s is approved", approved, args[0])
			return nil
		},
	}
	flags.add(cmd.Flags())
	cmd.Flags().StringVar(&revision, "revision", "", "the revision to approve (default: the one that is held or rolled back)")
	return cmd
}
