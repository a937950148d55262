package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/cmd/operon/internal/object"
	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

type evalOptions struct {
	rules      input.Rules
	objects    objectFlags
	rule, self string
	format     *console.Format
}

func evalCommand() *cobra.Command {
	var o evalOptions
	cmd := &cobra.Command{
		Use:   "eval EXPRESSION",
		Short: "Try an expression on objects, with no cluster",
		Long: `Eval prints the value of a CEL expression, or of text with ${…} in it, with each object of -f as self.
With --rules it sees the bundle's parameters, lets, defs and sources, and the sources hold the objects of -f.`,
		Example: `  operon eval "quantity('1Gi') / 4"
  kubectl get pods -o yaml | operon eval 'self.spec.containers.map(c, c.image)' -f -
  operon eval labels --rules examples/webapp --rule webapp -f examples/webapp/tests/shop.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.rules.AddFlags(cmd.Flags())
	o.objects.add(cmd.Flags())
	cmd.Flags().StringVar(&o.rule, "rule", "", "see the lets and defs of this rule or admission too")
	cmd.Flags().StringVar(&o.self, "self", "", "take only the objects of this KIND or KIND/NAME as self")
	o.format = console.FormatFlag(cmd.Flags(), "yaml", "json")
	return cmd
}

func (o *evalOptions) bundle() (*rules.Bundle, error) {
	if len(o.rules.Dirs) == 0 {
		empty := rules.Folder{Files: map[string][]byte{"bundle.yaml": []byte("{kind: Bundle, name: eval}")}}
		return empty.Load(rules.Options{Namespace: o.rules.Namespace})
	}
	bundles, err := o.rules.Load()
	if err != nil {
		return nil, err
	}
	if len(bundles) > 1 {
		return nil, errors.New("an expression sees one bundle; name its folder with --rules")
	}
	return bundles[0], nil
}

func (o *evalOptions) run(cmd *cobra.Command, args []string) error {
	b, err := o.bundle()
	if err != nil {
		return err
	}
	tree, err := b.Compile(args[0], o.rule)
	if err != nil {
		return err
	}
	sandbox := engine.NewSandbox(engine.SimulationOptions{Namespace: o.rules.Namespace})
	defer sandbox.Close()
	selves, err := o.selves(cmd, sandbox, b)
	if err != nil {
		return err
	}
	var errs []error
	for _, self := range selves {
		label := ""
		if len(selves) > 1 {
			label = names.Of(self.Unstructured)
		}
		value, present, err := sandbox.Evaluate(b, tree, self.Object)
		if err != nil {
			errs = append(errs, labelled(err, label))
			continue
		}
		errs = append(errs, o.print(cmd, label, value, present))
	}
	return errors.Join(errs...)
}

// labelled puts the name of the object, if there is one, into an error that has a place.
func labelled(err error, label string) error {
	placed, hasPlace := errors.AsType[*rules.Error](err)
	if !hasPlace || label == "" {
		return err
	}
	return &rules.Error{Pos: placed.Pos, Err: fmt.Errorf("%s: %w", label, placed.Err)}
}

func (o *evalOptions) print(cmd *cobra.Command, label string, value any, present bool) error {
	if label != "" && o.format.String() == "yaml" {
		fmt.Fprintf(cmd.OutOrStdout(), "--- # %s\n", label)
	}
	if !present {
		fmt.Fprintln(cmd.ErrOrStderr(), "the value is absent")
		return nil
	}
	return o.format.Write(cmd.OutOrStdout(), value)
}

// selves fills the sandbox, and returns the objects to evaluate for. Without files that is one null.
func (o *evalOptions) selves(cmd *cobra.Command, sandbox *engine.Sandbox, b *rules.Bundle) ([]input.Object, error) {
	objects, err := o.objects.read(cmd)
	if err != nil {
		return nil, err
	}
	if len(o.rules.Dirs) > 0 {
		if err := sandbox.Define(b); err != nil {
			return nil, err
		}
		if err := o.objects.open(sandbox).Place(objects); err != nil {
			return nil, err
		}
	}
	if len(objects) == 0 {
		return []input.Object{{Unstructured: &unstructured.Unstructured{}}}, nil
	}
	selves := slices.DeleteFunc(objects, func(obj input.Object) bool { return !o.isSelf(obj.Unstructured) })
	if len(selves) == 0 {
		return nil, fmt.Errorf("the files hold no %s", cmp.Or(o.self, "objects but CRDs"))
	}
	return selves, nil
}

func (o *evalOptions) isSelf(obj *unstructured.Unstructured) bool {
	if o.self == "" {
		return len(o.rules.Dirs) == 0 || !object.IsCRD(obj)
	}
	kind, name, _ := strings.Cut(o.self, "/")
	return strings.EqualFold(kind, obj.GetKind()) && names.Glob(cmp.Or(name, "*"), obj.GetName())
}
