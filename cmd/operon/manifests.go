package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/cmd/operon/internal/manifests"
	"github.com/operon-dev/operon/cmd/operon/internal/object"
	"github.com/operon-dev/operon/rules"
)

// helmValues is the format that gives the chart bundles of one's own.
const helmValues = "helm-values"

type manifestsOptions struct {
	rules      input.Rules
	install    manifests.Install
	crds       []string
	only, skip []string
	memory     resource.QuantityValue
	format     *console.Format
}

func manifestsCommand() *cobra.Command {
	o := manifestsOptions{memory: resource.QuantityValue{Quantity: resource.MustParse("1Gi")}}
	cmd := &cobra.Command{
		Use:   "manifests --rules DIR...",
		Short: "Print the objects that install operon with these bundles",
		Long: `Manifests prints a namespace, the bundles' CRDs, the least RBAC that their rules need, a ConfigMap for each
bundle and one for the parameters, and one Deployment. It needs no cluster.
Each bundle's revision, and notes on its RBAC, go to standard error.`,
		Example: `  operon manifests --rules rules/bundles --image example.com/operon:v1 | kubectl apply --server-side -f -
  operon manifests --rules ./my-bundle --add | kubectl apply --server-side -f -
  operon manifests --rules ./my-bundle -o helm-values > my-bundle.yaml`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.rules.Dirs, "rules", nil, "a bundle's folder, a folder of bundles, or builtin:NAME; may be repeated")
	flags.StringArrayVar(&o.rules.ParamFiles, "params", nil, "a file that holds {BUNDLE: {name: value}}; may be repeated")
	flags.StringArrayVar(&o.rules.Sets, "set", nil, "one parameter, as BUNDLE.name=value; may be repeated")
	flags.StringVarP(&o.install.Namespace, "namespace", "n", rules.DefaultNamespace, "the namespace that operon runs in")
	flags.StringVar(&o.install.Name, "name", "operon", "the installation's name, with which its objects' names begin")
	flags.StringSliceVar(&o.install.WatchNamespaces, "watch-namespace", nil, "confine operon and its RBAC to this namespace; may be repeated")
	flags.StringVar(&o.install.Image, "image", "operon:"+strings.ReplaceAll(version, "+", "-"), "the container's image")
	flags.Int32Var(&o.install.Replicas, "replicas", 2, "the number of pods")
	flags.Var(&o.memory, "memory", "the container's memory limit")
	flags.StringVar(&o.install.CertSecret, "cert-secret", "", "a Secret with tls.crt, tls.key and ca.crt for the webhook; without it operon makes its own")
	flags.StringVar(&o.install.Rollout, "rollout", "", "how a changed bundle takes effect: guarded (the default) or immediate")
	flags.DurationVar(&o.install.RolloutDeadline, "rollout-deadline", 0, "how long a wave of a guarded rollout may take (default 10m)")
	flags.BoolVar(&o.install.Add, "add", false, "print only what adds the bundles, with their parameters, to a running operon")
	flags.IntVar(&o.install.Slot, "slot", 0, fmt.Sprintf("like --add, but into the mounted slots from this one (1 to %d) on, and without parameters", manifests.Slots))
	flags.StringArrayVar(&o.crds, "crds", nil, "a file or folder with the CRDs of other kinds that the rules use, or - for standard input; may be repeated")
	flags.StringSliceVar(&o.only, "only", nil, "print only these parts: "+strings.Join(partNames(), ", "))
	flags.StringSliceVar(&o.skip, "skip", nil, "leave these parts out, such as crds where another operator has installed them")
	o.format = console.FormatFlag(flags, "yaml", helmValues)
	cmd.MarkFlagsMutuallyExclusive("only", "skip")
	cmd.MarkFlagsMutuallyExclusive("add", "slot")
	return cmd
}

func (o *manifestsOptions) run(cmd *cobra.Command, _ []string) error {
	if err := o.load(cmd); err != nil {
		return err
	}
	render := o.objects
	if o.format.String() == helmValues {
		render = o.values
	}
	text, notes, err := render(cmd.Flags())
	if err != nil {
		return err
	}
	stderr := console.New(cmd.ErrOrStderr())
	for _, note := range notes {
		stderr.Printf("%s", stderr.Paint(console.Faint, "note: "+note))
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

func (o *manifestsOptions) objects(flags *pflag.FlagSet) (text []byte, notes []string, err error) {
	parts, err := o.parts()
	if err != nil {
		return nil, nil, err
	}
	objects, notes, err := o.install.Build(parts)
	if err != nil {
		return nil, nil, err
	}
	hasDeployment := o.install.IsWhole() && slices.Contains(parts, manifests.Controller)
	if hasDeployment && !flags.Changed("image") {
		notes = append(notes, fmt.Sprintf("the nodes must have the image %s; name one in a registry with --image", o.install.Image))
	}
	text, err = manifests.Encode(objects)
	return text, notes, err
}

func (o *manifestsOptions) values(flags *pflag.FlagSet) (text []byte, notes []string, err error) {
	for _, name := range []string{"image", "replicas", "memory", "cert-secret", "rollout", "rollout-deadline", "add", "slot", "only", "skip"} {
		if flags.Changed(name) {
			return nil, nil, fmt.Errorf("-o %s prints only bundles and their parameters; leave out --%s, and see the chart's values.yaml", helmValues, name)
		}
	}
	return o.install.HelmValues()
}

// load reads what the flags name. With no --rules, the installation has only its slots.
func (o *manifestsOptions) load(cmd *cobra.Command) error {
	o.rules.Namespace = o.install.Namespace
	o.install.Memory = o.memory.Quantity
	options, err := o.rules.Options()
	if err != nil {
		return err
	}
	o.install.Params = options.Params
	load := o.rules.LoadFrom
	if o.printsParams() {
		// The values of any other bundle would be lost from operon-params.
		load = input.Load
	}
	o.install.Bundles, err = load(o.rules.Folders(), options)
	if err != nil {
		return err
	}
	objects, err := input.Objects(cmd.InOrStdin(), o.crds...)
	for _, obj := range objects {
		if object.IsCRD(obj.Unstructured) {
			o.install.OtherCRDs = append(o.install.OtherCRDs, obj.Object)
		}
	}
	return err
}

// printsParams reports whether the output replaces the installation's parameters.
func (o *manifestsOptions) printsParams() bool {
	return o.install.IsWhole() && o.format.String() != helmValues && o.wants(manifests.Config)
}

func (o *manifestsOptions) wants(part manifests.Part) bool {
	chosen := len(o.only) == 0 || slices.Contains(o.only, string(part))
	return chosen && !slices.Contains(o.skip, string(part))
}

func (o *manifestsOptions) parts() ([]manifests.Part, error) {
	for _, name := range slices.Concat(o.only, o.skip) {
		if !slices.Contains(partNames(), name) {
			return nil, fmt.Errorf("there is no part %q%s", name, rules.Suggest(name, partNames()))
		}
	}
	var parts []manifests.Part
	for _, part := range manifests.Parts {
		if o.wants(part) {
			parts = append(parts, part)
		}
	}
	return parts, nil
}

func partNames() (names []string) {
	for _, part := range manifests.Parts {
		names = append(names, string(part))
	}
	return names
}
