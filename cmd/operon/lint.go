package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/operon-dev/operon/cmd/operon/internal/ci"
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

// lintFinding is what -o json prints a list of.
type lintFinding struct {
	Column   int            `json:"column"`
	File     string         `json:"file"`
	Line     int            `json:"line"`
	Message  string         `json:"message"`
	Severity rules.Severity `json:"severity"`
}

func lintCommand() *cobra.Command {
	var o lintOptions
	cmd := &cobra.Command{
		Use:   "lint DIR...",
		Short: "Report every error in bundles, with no cluster",
		Long: `Lint reports what would keep a bundle from loading, and checks templates and expressions against the
schemas of the built-in kinds, the bundle's CRDs and those given with --crds. It warns of names that
nothing uses, lists the steps that may reach other namespaces, and prints each bundle's revision.`,
		Example: `  operon lint examples/webapp
  kubectl get crds -o yaml | operon lint my-bundle --crds - --strict`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeRules,
		RunE:              o.run,
	}
	o.rules.AddParamFlags(cmd.Flags())
	cmd.Flags().StringArrayVar(&o.crds, "crds", nil, "a file or folder with more CRDs, or - for standard input; may be repeated")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "fail on warnings too")
	o.format = console.FormatFlag(cmd.Flags(), "text", "yaml", "json", "junit", "github")
	return cmd
}

func (o *lintOptions) run(cmd *cobra.Command, dirs []string) error {
	o.rules.Dirs = dirs
	options, err := o.rules.Options()
	if err != nil {
		return err
	}
	crds, err := o.readCRDs(cmd)
	if err != nil {
		return err
	}
	folders := o.rules.Folders()
	options.Bundles = rules.Names(folders)
	options.Bases = bases(folders, options)
	suite := ci.Suite{Name: "lint"}
	var all []rules.Finding
	var loaded []*rules.Bundle
	for _, folder := range folders {
		b, findings := folder.LoadAndLint(options, crds)
		loaded = append(loaded, b)
		suite.Cases = append(suite.Cases, ci.Case{Name: folder.Path, Findings: findings, Failed: slices.ContainsFunc(findings, o.fails)})
		all = append(all, findings...)
	}
	var bundles []*rules.Bundle
	if count(all, rules.SeverityError) == 0 {
		if bundles, err = o.rules.Together(loaded); err != nil {
			return err
		}
	}
	if err := o.print(cmd, suite, all); err != nil {
		return err
	}
	o.printSummary(cmd, len(folders), bundles, all)
	if slices.ContainsFunc(all, o.fails) {
		return errReported
	}
	return nil
}

// bases loads the bundles that others have overlays for. One that does not load gets its own findings.
func bases(folders []rules.Folder, options rules.Options) (loaded []*rules.Bundle) {
	if !slices.ContainsFunc(folders, rules.Folder.HasOverlays) {
		return nil
	}
	for _, folder := range folders {
		if b, err := folder.Load(options); err == nil {
			loaded = append(loaded, b)
		}
	}
	return loaded
}

func (o *lintOptions) readCRDs(cmd *cobra.Command) ([]map[string]any, error) {
	objects, err := input.Objects(cmd.InOrStdin(), o.crds...)
	var crds []map[string]any
	for _, obj := range objects {
		if object.IsCRD(obj.Unstructured) {
			crds = append(crds, obj.Object)
		}
	}
	return crds, err
}

func (o *lintOptions) fails(f rules.Finding) bool {
	return f.Severity == rules.SeverityError || (o.strict && f.Severity == rules.SeverityWarning)
}

func count(findings []rules.Finding, severity rules.Severity) (n int) {
	for _, f := range findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func (o *lintOptions) print(cmd *cobra.Command, suite ci.Suite, findings []rules.Finding) error {
	switch o.format.String() {
	case "junit":
		return ci.JUnit(cmd.OutOrStdout(), []ci.Suite{suite})
	case "github":
		return ci.Annotate(cmd.OutOrStdout(), []ci.Suite{suite})
	case "yaml", "json":
		list := []lintFinding{}
		for _, f := range findings {
			list = append(list, lintFinding{File: f.Pos.File, Line: f.Pos.Line, Column: f.Pos.Column, Severity: f.Severity, Message: f.Message})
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
	return nil
}

// printSummary writes to standard error where the output is for a program.
func (o *lintOptions) printSummary(cmd *cobra.Command, folders int, loaded []*rules.Bundle, findings []rules.Finding) {
	out := console.New(cmd.ErrOrStderr())
	if o.format.String() == "text" {
		out = console.New(cmd.OutOrStdout())
	}
	for _, b := range loaded {
		out.Printf("%s: revision %s", b.Name, b.Revision)
	}
	errs := console.Count(count(findings, rules.SeverityError), "error")
	warnings := console.Count(count(findings, rules.SeverityWarning), "warning")
	out.Printf("%s: %s, %s", console.Count(folders, "bundle"), errs, warnings)
}
