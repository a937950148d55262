package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/cmd/operon/internal/object"
	"github.com/operon-dev/operon/rules"
)

type lintOptions struct {
	rules  input.Rules
	crds   []string
	strict bool
	format *console.Format
}

func lintCommand() *cobra.Command {
	var o lintOptions
	cmd := &cobra.Command{
		Use:   "lint DIR...",
		Short: "Report every error in bundles, with no cluster",
		Long: `Lint reports what would keep a bundle from loading, and checks templates and expressions against the
schemas of the built-in kinds, the bundle's CRDs and those given with --crds. It warns of names that
nothing uses, and lists the steps that may reach other namespaces.`,
		Example: `  operon lint examples/webapp
  kubectl get crds -o yaml | operon lint my-bundle --crds - --strict`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	o.rules.AddParamFlags(cmd.Flags())
	cmd.Flags().StringArrayVar(&o.crds, "crds", nil, "a file or folder with more CRDs, or - for standard input; may be repeated")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "fail on warnings too")
	o.format = console.FormatFlag(cmd.Flags(), "text", "yaml", "json")
	return cmd
}

func (o *lintOptions) run(cmd *cobra.Command, dirs []string) error {
	o.rules.Dirs = dirs
	options, err := o.rules.Options()
	if err != nil {
		return err
	}
	objects, err := input.Objects(cmd.InOrStdin(), o.crds...)
	if err != nil {
		return err
	}
	var crds []map[string]any
	for _, obj := range objects {
		if object.IsCRD(obj.Unstructured) {
			crds = append(crds, obj.Object)
		}
	}
	folders := o.rules.Folders()
	options.Bundles = rules.Names(folders)
	var findings []rules.Finding
	for _, folder := range folders {
		findings = append(findings, folder.Lint(options, crds)...)
	}
	count := func(severity rules.Severity) int {
		return len(slices.DeleteFunc(slices.Clone(findings), func(f rules.Finding) bool { return f.Severity != severity }))
	}
	errs, warnings := count(rules.SeverityError), count(rules.SeverityWarning)
	if errs == 0 {
		// What is wrong only between bundles: a name taken twice, parameters for none of them.
		if _, err := input.Load(folders, options); err != nil {
			return err
		}
	}
	summary := fmt.Sprintf("%s: %s, %s", console.Count(len(folders), "bundle"), console.Count(errs, "error"), console.Count(warnings, "warning"))
	if err := o.print(cmd, findings, summary); err != nil {
		return err
	}
	if errs > 0 || o.strict && warnings > 0 {
		return errReported
	}
	return nil
}

func (o *lintOptions) print(cmd *cobra.Command, findings []rules.Finding, summary string) error {
	if o.format.IsData() {
		list := []map[string]any{}
		for _, f := range findings {
			list = append(list, map[string]any{"file": f.Pos.File, "line": f.Pos.Line, "column": f.Pos.Column, "severity": f.Severity, "message": f.Message})
		}
		return o.format.Write(cmd.OutOrStdout(), list)
	}
	out := console.New(cmd.OutOrStdout())
	for _, f := range findings {
		switch f.Severity {
		case rules.SeverityError:
			out.Problem(f.Pos, console.Red, f.Message)
		case rules.SeverityWarning:
			out.Problem(f.Pos, console.Yellow, out.Paint(console.Yellow, "warning: ")+f.Message)
		default:
			out.Printf("%s", out.Paint(console.Faint, fmt.Sprintf("%s: note: %s", f.Pos, f.Message)))
		}
	}
	out.Printf("%s", summary)
	return nil
}
