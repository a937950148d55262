package main

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/scaffold"
)

type initOptions struct{ name, from string }

func initCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Start a bundle, with a rule, an API and a story",
		Example: `  operon init budgets && operon test budgets
  operon init my-inventory --from builtin:inventory`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(console.New(cmd.OutOrStdout()), args[0]) },
	}
	cmd.Flags().StringVar(&o.name, "name", "", "the bundle's name; that of the folder by default")
	cmd.Flags().StringVar(&o.from, "from", "", "copy this builtin:NAME with its stories; the copy keeps the name, so it can take the original's place")
	cmd.MarkFlagsMutuallyExclusive("name", "from")
	return cmd
}

func (o *initOptions) run(out *console.Console, dir string) error {
	if o.from != "" {
		paths, err := scaffold.Copy(dir, o.from)
		if len(paths) > 0 {
			out.Printf("wrote %s to %s", console.Count(len(paths), "file"), dir)
		}
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	paths, err := scaffold.Write(dir, cmp.Or(o.name, filepath.Base(absolute)))
	for _, path := range paths {
		out.Printf("wrote %s", path)
	}
	return err
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema bundle|story",
		Short:     "Print the JSON Schema that gives editors completion",
		Example:   "  operon schema bundle > budgets/.schemas/bundle.json",
		Args:      cobra.ExactArgs(1),
		ValidArgs: scaffold.Schemas,
		RunE: func(cmd *cobra.Command, args []string) error {
			schema, err := scaffold.Schema(args[0])
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
