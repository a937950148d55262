package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/engine"
)

// objectFlags are the flags of the commands that take objects in files.
type objectFlags struct {
	files     []string
	namespace string
}

func (o *objectFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "a file or folder of objects, or - for standard input; may be repeated")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "the namespace of objects that name none")
}

func (o *objectFlags) read(cmd *cobra.Command) ([]input.Object, error) {
	return input.Objects(cmd.InOrStdin(), o.files...)
}

func (o *objectFlags) open(sandbox *engine.Sandbox) *engine.SandboxCluster {
	return sandbox.Open("", cmp.Or(o.namespace, "default"))
}

func addRepliesFlag(flags *pflag.FlagSet, files *[]string) {
	flags.StringArrayVar(files, "replies", nil, "a file with the answers to calls, as in a story's replies; may be repeated")
}

// previewFlags are the flags of the commands that look at a real cluster unless they are given files.
type previewFlags struct {
	objects             objectFlags
	kubeconfig, context string
	watchNamespaces     []string
	installation        string
	replies             []string
}

func (p *previewFlags) add(flags *pflag.FlagSet) {
	p.objects.add(flags)
	flags.StringVar(&p.kubeconfig, "kubeconfig", "", "the cluster to read when there is no -f; found as by kubectl if empty")
	flags.StringVar(&p.context, "context", "", "the kubeconfig's context to use")
	addRepliesFlag(flags, &p.replies)
	flags.StringVar(&p.installation, "operon-name", engine.DefaultName, "the --name that operon runs with in the cluster")
	flags.StringSliceVar(&p.watchNamespaces, "watch-namespace", nil, "a namespace that operon is confined to; may be repeated")
}

func (p *previewFlags) onCluster() bool { return len(p.objects.files) == 0 }

// options reads what the flags name. Progress and notes go to log.
func (p *previewFlags) options(cmd *cobra.Command, log *console.Console, operonNamespace string) (engine.PreviewOptions, error) {
	replies, err := input.ReadReplies(p.replies)
	if err != nil {
		return engine.PreviewOptions{}, err
	}
	o := engine.PreviewOptions{
		DefaultNamespace: p.objects.namespace,
		Name:             p.installation,
		Namespace:        operonNamespace,
		WatchNamespaces:  p.watchNamespaces,
		Reply:            replies.Answer,
		Progress:         func(text string) { log.Progress("%s", text) },
		Note:             func(text string) { log.Printf("%s", log.Paint(console.Faint, "note: "+text)) },
	}
	if !p.onCluster() {
		if p.kubeconfig != "" || p.context != "" {
			return o, errors.New("give either -f or a cluster, not both")
		}
		o.Objects, err = p.objects.read(cmd)
		return o, err
	}
	if o.Cluster, err = loadKubeconfig(p.kubeconfig, p.context); err != nil {
		return o, err
	}
	if o.DefaultNamespace == "" {
		o.DefaultNamespace, _, err = findKubeconfig(p.kubeconfig, p.context).Namespace()
	}
	return o, err
}
