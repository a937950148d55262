package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/preview"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// PreviewOptions say what Diff and Explain look at. Neither writes to a cluster.
type PreviewOptions struct {
	// Cluster is the cluster to copy. If it is nil, Objects stand for one.
	Cluster *rest.Config
	Objects []Manifest
	// DefaultNamespace is that of objects and names that have none.
	DefaultNamespace string
	// Name, Namespace and WatchNamespaces are those of the installation, as in Options.
	Name, Namespace string
	WatchNamespaces []string
	// Reply answers a call by its URL or API path. A call for which it gives ErrNoReply is not tried, and nor is any without it.
	Reply func(urlOrPath string) ([]byte, error)
	// Progress is told what is being done, and Note what limits the result. Either may be nil.
	Progress, Note func(text string)
}

// ErrNoReply says that nobody has given the answer to a call.
var ErrNoReply = errors.New("no reply is given")

// original is the real cluster that a simulation is a copy of.
type original struct {
	version string
	// serves says that the cluster's own CRD of a name stays in force, as it does under operon run.
	serves func(crd string) bool
}

// trial is one run of Diff or Explain.
type trial struct {
	options PreviewOptions
	sandbox *Sandbox
	host    *SandboxCluster
	// source and mirror are nil if there is no cluster.
	source *preview.Source
	mirror *preview.Mirror
	// confined has the resources of which only one namespace is copied.
	confined map[schema.GroupResource]string
}

func notTried(why string) error { return &plan.Wait{Reason: decide.NotRehearsed, Message: why} }

// newTrial returns a trial with an empty sandbox, or with one that mirrors the cluster. Its sandbox needs one Close.
func newTrial(o PreviewOptions) (*trial, error) {
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	if o.Note == nil {
		o.Note = func(string) {}
	}
	t := &trial{options: o, confined: map[schema.GroupResource]string{}}
	simulated := SimulationOptions{Name: o.Name, Namespace: o.Namespace, WatchNamespaces: o.WatchNamespaces, Get: t.reply}
	if o.Cluster != nil {
		var err error
		if t.source, err = preview.Connect(o.Cluster); err != nil {
			return nil, err
		}
		simulated.original = &original{version: t.source.Version, serves: t.serves}
	}
	t.sandbox = NewSandbox(simulated)
	t.host = t.sandbox.Open("", cmp.Or(o.DefaultNamespace, "default"))
	if t.source != nil {
		t.mirrorSource()
	}
	return t, nil
}

func (t *trial) mirrorSource() {
	t.sandbox.SetTime(time.Now())
	t.mirror = preview.NewMirror(t.source, t.host.sim, preview.MirrorOptions{
		Confine:  func(resource schema.GroupResource) string { return t.confined[resource] },
		Progress: func(resource string) { t.options.Progress("reading " + resource) },
	})
	t.host.Intercept(func(r Request) error {
		if r.Verb == "create" && r.Subresource != "" {
			return notTried("the answer of " + r.Subresource + " is not known")
		}
		return nil
	})
}

func (t *trial) reply(target string) ([]byte, error) {
	if t.options.Reply != nil {
		reply, err := t.options.Reply(target)
		if !errors.Is(err, ErrNoReply) {
			return reply, err
		}
	}
	return nil, notTried("calls are not made; give the answer with --replies")
}

// load runs bundles until they settle.
func (t *trial) load(bundles []*rules.Bundle) error { return t.explained(t.sandbox.Load(bundles...)) }

// explained returns the read of the cluster that has failed, if one has, in place of what has followed from it.
func (t *trial) explained(err error) error {
	if t.mirror == nil {
		return err
	}
	return cmp.Or(t.mirror.Err(), err)
}

// serves reports whether the cluster has the kind that a CRD of this name defines.
func (t *trial) serves(crd string) bool {
	return slices.ContainsFunc(names.Served(t.source.Resources), func(k names.Kind) bool { return k.Resource().GroupResource().String() == crd })
}

// submit runs bundles, and applies the given objects under them.
func (t *trial) submit(ctx context.Context, bundles []*rules.Bundle) error {
	if err := t.load(bundles); err != nil {
		return err
	}
	applied := 0
	return t.host.Submit(ctx, t.options.Objects, func(m Manifest, warnings []string) {
		for _, warning := range warnings {
			t.options.Note(fmt.Sprintf("admission warns of %s: %s", names.Of(m.Unstructured), warning))
		}
		applied++
		t.options.Progress(fmt.Sprintf("applied %d of %d objects", applied, len(t.options.Objects)))
	})
}

// changesOf loads bundles in place of the old ones, and returns what that changes.
func (t *trial) changesOf(old, bundles []*rules.Bundle) ([]Change, error) {
	before := t.host.Objects()
	t.copied()
	if err := t.load(bundles); err != nil {
		return nil, err
	}
	before = append(before, t.copied()...)
	if t.mirror != nil && len(t.mirror.Untried()) > 0 {
		t.options.Note("the server was not asked whether it would accept the writes to " + strings.Join(t.mirror.Untried(), ", ") +
			", since a dry run needs the right to write them")
	}
	before = t.host.results(before)
	after, err := t.inVersionsOf(before, t.host.Results())
	if err != nil {
		return nil, err
	}
	return preview.Compare(before, after, preview.SecretsOf(slices.Concat(old, bundles), slices.Concat(before, t.host.Objects())))
}

// inVersionsOf returns objects, each in the version that it had before. A write stores it in another.
func (t *trial) inVersionsOf(before, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	versions := map[types.UID]string{}
	for _, obj := range before {
		versions[obj.GetUID()] = obj.GroupVersionKind().Version
	}
	for i, obj := range objects {
		var err error
		objects[i], err = t.host.Shown(obj, cmp.Or(versions[obj.GetUID()], obj.GroupVersionKind().Version))
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// copied returns the objects that have come from the cluster since the last call.
func (t *trial) copied() []*unstructured.Unstructured {
	if t.mirror == nil {
		return nil
	}
	return t.mirror.Copied()
}

func bundleNamed(bundles []*rules.Bundle, name string) *rules.Bundle {
	for _, b := range bundles {
		if b.Name == name {
			return b
		}
	}
	return nil
}
