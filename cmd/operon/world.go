package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/cmd/operon/internal/console"
	"github.com/operon-dev/operon/cmd/operon/internal/input"
	"github.com/operon-dev/operon/cmd/operon/internal/live"
	"github.com/operon-dev/operon/cmd/operon/internal/object"
	"github.com/operon-dev/operon/cmd/operon/internal/offline"
	"github.com/operon-dev/operon/rules"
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

func (o *objectFlags) open(sim *offline.Simulation) *offline.Cluster {
	return sim.Open("", cmp.Or(o.namespace, "default"))
}

// submit runs bundles on a simulation and applies the objects in the files.
// The cluster is nil if nothing could be run, and otherwise holds whatever was not refused.
func (o *objectFlags) submit(cmd *cobra.Command, sim *offline.Simulation, bundles []*rules.Bundle) (*offline.Cluster, error) {
	objects, err := input.Objects(cmd.InOrStdin(), o.files...)
	if err != nil {
		return nil, err
	}
	if err := sim.Load(bundles...); err != nil {
		return nil, err
	}
	log, done := console.New(cmd.ErrOrStderr()), 0
	defer log.Done()
	cluster := o.open(sim)
	return cluster, cluster.Submit(cmd.Context(), objects, func(obj input.Object, warnings []string) {
		for _, warning := range warnings {
			log.Printf("%s %s: %s", log.Paint(console.Yellow, "warning:"), object.Name(obj.Unstructured), warning)
		}
		done++
		log.Progress("applied %d of %d objects", done, len(objects))
	})
}

// restore puts the objects in the files on a simulation as they are, before any rule runs.
func (o *objectFlags) restore(cmd *cobra.Command, sim *offline.Simulation, bundles []*rules.Bundle) ([]input.Object, error) {
	objects, err := input.Objects(cmd.InOrStdin(), o.files...)
	if slices.ContainsFunc(objects, func(obj input.Object) bool { return obj.GetUID() != "" }) {
		sim.SetTime(time.Now()) // they come from a cluster, and the simulator's own date would expire them
	}
	if err == nil {
		err = sim.Define(bundles...)
	}
	if err == nil {
		err = o.open(sim).Place(objects)
	}
	return objects, err
}

// clusterFlags are the flags of the commands that look at a real cluster unless they are given files.
type clusterFlags struct {
	objectFlags
	kubeconfig, context, installation string
}

func (c *clusterFlags) add(flags *pflag.FlagSet) {
	c.objectFlags.add(flags)
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "the cluster to read when there is no -f; found as by kubectl if empty")
	flags.StringVar(&c.context, "context", "", "the kubeconfig's context to use")
	flags.StringVar(&c.installation, "operon-name", object.DefaultInstallation, "the --name that operon runs with in the cluster")
}

func (c *clusterFlags) check() error {
	if len(c.files) > 0 && c.kubeconfig+c.context != "" {
		return errors.New("give either -f or a cluster, not both")
	}
	return nil
}

// copyCluster fills a simulation with what bundles need of a real cluster, for the objects of one namespace or of all.
func (c *clusterFlags) copyCluster(cmd *cobra.Command, from *live.Cluster, sim *offline.Simulation, bundles []*rules.Bundle, namespace, operonNamespace string) error {
	log := console.New(cmd.ErrOrStderr())
	defer log.Done()
	from.Progress = func(resource string) { log.Progress("reading %s", resource) }
	ledger, recorded, err := from.Ledger(cmd.Context(), operonNamespace, c.installation, bundles)
	if err != nil {
		return err
	}
	for i := range recorded {
		recorded[i].Namespace = namespace
	}
	objects, err := from.Snapshot(cmd.Context(), append(live.Needs(bundles, namespace), recorded...))
	if err != nil {
		return err
	}
	// The simulation has the default name, whatever the installation's is.
	objects = slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool { return object.IsLedger(obj, operonNamespace) })
	for _, obj := range ledger {
		obj.SetName(object.LedgerName(object.DefaultInstallation))
		obj.SetUID("")
	}
	sim.SetTime(time.Now())
	for _, list := range from.Resources {
		sim.Cluster("").Serve(list)
	}
	if err := sim.Cluster("").Restore(append(objects, ledger...)...); err != nil {
		return fmt.Errorf("copy the cluster: %w", err)
	}
	return nil
}

func secretsOf(bundles []*rules.Bundle) (secrets []string) {
	for _, b := range bundles {
		secrets = append(secrets, b.Secrets...)
	}
	return secrets
}
