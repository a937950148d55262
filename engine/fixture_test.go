package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// preamble starts every bundle. A source that no rule reads has no watch.
const preamble = `
sources:
  configMaps: {apiVersion: v1, kind: ConfigMap}
  secrets: {apiVersion: v1, kind: Secret}
  nodes: {apiVersion: v1, kind: Node}
  pods: {apiVersion: v1, kind: Pod}
let:
  name: ${self.metadata.name}
defs:
  configMap(title, data): {apiVersion: v1, kind: ConfigMap, metadata: {name: "${title}"}, data: "${data}"}
`

// Openings of documents. The keys of a test's rule follow appRule.
const (
	library = "\n---\nkind: Library"
	anyRule = "\n---\nkind: Rule"
	appRule = anyRule + "\nname: app\nwatch: {apiVersion: example.com/v1, kind: App}"
)

var (
	apps       = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "apps"}
	configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	everything = schema.GroupVersionResource{}

	errServer    = apierrors.NewInternalError(errors.New("etcd is away"))
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(`user "operon" cannot do that in API group ""`))
)

// fixture is a simulation, as one user sees one of its clusters. Objects are named
// Kind/name in the namespace default, or Kind/namespace/name. Each change settles.
type fixture struct {
	*engine.Simulation
	*engine.SimulatedCluster
	t    testing.TB
	user string
	logs *observer.ObservedLogs
	seen *passLog
}

type passLog struct {
	sync.Mutex
	reports []engine.Report
}

// newFixture returns a cluster that serves App, and on which nothing runs yet.
func newFixture(t testing.TB, o engine.SimulationOptions) *fixture {
	core, logs := observer.New(zap.DebugLevel)
	f := &fixture{t: t, user: "user", logs: logs, seen: &passLog{}}
	o.Log, o.Observe = zap.New(core), func(r engine.Report) {
		f.seen.Lock()
		defer f.seen.Unlock()
		f.seen.reports = append(f.seen.reports, r)
	}
	f.Simulation = engine.NewSimulation(o)
	t.Cleanup(func() {
		f.Close()
		f = nil // a parallel subtest's cleanups are kept until its last sibling ends, and TestChaos has thousands
	})
	f.SimulatedCluster = f.Cluster("")
	verbs := []string{"create", "delete", "get", "list", "patch", "update", "watch"}
	f.Serve(&metav1.APIResourceList{GroupVersion: "example.com/v1", APIResources: []metav1.APIResource{
		{Name: "apps", Kind: "App", Namespaced: true, Verbs: verbs}, {Name: "apps/status", Kind: "App", Namespaced: true, Verbs: verbs},
	}})
	return f
}

// start runs the bundle test with these documents.
func start(t testing.TB, documents string) *fixture {
	t.Helper()
	f := newFixture(t, engine.SimulationOptions{})
	f.load(documents)
	return f
}

// compile loads a bundle. The documents may start with further keys of the Bundle.
func compile(t testing.TB, name, documents string) *rules.Bundle {
	t.Helper()
	text := "kind: Bundle\nname: " + name + preamble + documents
	b, err := rules.Folder{Path: name, Files: map[string][]byte{"bundle.yaml": []byte(text)}}.Load(rules.Options{Namespace: rules.DefaultNamespace})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) load(documents string) {
	f.t.Helper()
	f.must(f.Load(compile(f.t, "test", documents)))
}

func (f *fixture) advance(d time.Duration) {
	f.t.Helper()
	f.must(f.Advance(d))
}

func (f *fixture) as(user string) *fixture {
	other := *f
	other.user = user
	return &other
}

// hold delays watch events until the function is called, which settles.
func (f *fixture) hold(r schema.GroupVersionResource) func() {
	release := f.Hold(r)
	return func() {
		f.t.Helper()
		release()
		f.must(f.Settle())
	}
}

// refuse answers the requests whose description starts with prefix, until the function is called.
func (f *fixture) refuse(prefix string, err error) (mend func()) {
	f.Intercept(func(r engine.Request) error {
		if strings.HasPrefix(describe(r), prefix) {
			return err
		}
		return nil
	})
	return func() { f.Intercept(nil) }
}

// before calls meddle once, just ahead of the first request whose description starts with prefix.
func (f *fixture) before(prefix string, meddle func()) {
	meddle = sync.OnceFunc(meddle)
	f.Intercept(func(r engine.Request) error {
		if strings.HasPrefix(describe(r), prefix) {
			meddle()
		}
		return nil
	})
}

// describe gives a text such as "patch apps/a/status".
func describe(r engine.Request) string {
	return strings.TrimRight(r.Verb+" "+r.Resource+"/"+r.Name+"/"+r.Subresource, "/")
}

func parse(text string) (value any) {
	var wrapped map[string]any
	if err := yaml.Unmarshal([]byte("value:\n "+strings.ReplaceAll(text, "\n", "\n ")), &wrapped); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return wrapped["value"]
}

func (f *fixture) build(ref, fields string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.Object, _ = parse(fields).(map[string]any)
	parts := strings.Split(ref, "/")
	u.SetName(parts[len(parts)-1])
	if len(parts) == 3 {
		u.SetNamespace(parts[1])
	}
	for _, list := range f.Resources() {
		if slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == parts[0] }) {
			u.SetGroupVersionKind(schema.FromAPIVersionAndKind(list.GroupVersion, parts[0]))
			break
		}
	}
	return u
}

// write creates or merge-patches an object, and does not settle. It may be called from an interceptor.
func (f *fixture) write(ref, fields string) {
	f.t.Helper()
	if _, _, err := f.Apply(f.build(ref, fields), engine.ApplyOptions{User: f.user}); err != nil {
		f.t.Errorf("write %s: %v", ref, err)
	}
}

func (f *fixture) put(ref, fields string) {
	f.t.Helper()
	f.write(ref, fields)
	f.must(f.Settle())
}

func (f *fixture) remove(ref string) {
	f.t.Helper()
	f.must(f.Delete(f.build(ref, "")))
	f.must(f.Settle())
}

func refOf(o *unstructured.Unstructured) string {
	return o.GetKind() + "/" + strings.TrimPrefix(object.Key(o.GetNamespace(), o.GetName()), "default/")
}

// find returns nil if there is no such object.
func (f *fixture) find(ref string) *unstructured.Unstructured {
	for _, o := range f.Objects() {
		if refOf(o) == ref {
			return o
		}
	}
	return nil
}

func (f *fixture) get(ref string) *unstructured.Unstructured {
	f.t.Helper()
	o := f.find(ref)
	if o == nil {
		f.t.Fatalf("%s does not exist; the events are %q", ref, f.events(""))
	}
	return o
}

// want compares the value at a dotted path with YAML, in which null is absence.
func (f *fixture) want(ref, path, want string) {
	f.t.Helper()
	if got := object.At(f.get(ref).Object, strings.Split(path, ".")...); !object.Equal(got, parse(want)) {
		f.t.Errorf("%s of %s = %v, want %s; the events are %q", path, ref, got, want, f.events(""))
	}
}

// wantAll names every object of a kind, operon's own aside, in the order of namespace and name.
func (f *fixture) wantAll(kind string, want ...string) {
	f.t.Helper()
	var got []string
	for _, o := range f.Objects() {
		if o.GetKind() == kind && o.GetNamespace() != rules.DefaultNamespace {
			got = append(got, strings.TrimPrefix(refOf(o), kind+"/"))
		}
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("the objects of kind %s are %q, want %q; the events are %q", kind, got, want, f.events(""))
	}
}

// unchanged returns a check that an object has not been written, or replaced, since now.
func (f *fixture) unchanged(ref string) (check func()) {
	f.t.Helper()
	before := f.get(ref)
	return func() {
		f.t.Helper()
		if after := f.get(ref); after.GetResourceVersion() != before.GetResourceVersion() {
			f.t.Errorf("%s has changed from\n%v\nto\n%v", ref, before.Object, after.Object)
		}
	}
}

// writes describes operon's writes since the last call, but for Events.
func (f *fixture) writes() (got []string) {
	for _, r := range f.Writes() {
		if r.Resource != "events" {
			got = append(got, describe(r))
		}
	}
	return got
}

func (f *fixture) wantWrites(want ...string) {
	f.t.Helper()
	if got := f.writes(); !slices.Equal(got, want) {
		f.t.Errorf("the writes are %q, want %q", got, want)
	}
}

// events returns "object: message" of the Events with a reason, or of all, once for each occurrence.
func (f *fixture) events(reason string) (found []string) {
	for _, o := range f.Cluster("").Objects() {
		if o.GetKind() == "Event" && (reason == "" || o.Object["reason"] == reason) {
			text := object.Text(o.Object, "involvedObject", "name") + ": " + object.Text(o.Object, "message")
			found = append(found, slices.Repeat([]string{text}, int(o.Object["count"].(int64)))...)
		}
	}
	slices.Sort(found)
	return found
}

func (f *fixture) wantEvent(reason string, parts ...string) {
	f.t.Helper()
	if !slices.ContainsFunc(f.events(reason), func(text string) bool { return containsAll(text, parts) }) {
		f.t.Errorf("no Event %s says %q; the events are %q", reason, parts, f.events(""))
	}
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// passes returns the names of the objects that have had a pass since the last call, in order.
func (f *fixture) passes() (names []string) {
	f.seen.Lock()
	defer f.seen.Unlock()
	for _, r := range f.seen.reports {
		names = append(names, r.Object.Name)
	}
	f.seen.reports = nil
	return names
}

// wantStep checks how a step ended in the last pass that had it.
func (f *fixture) wantStep(name, state string, message ...string) {
	f.t.Helper()
	f.seen.Lock()
	defer f.seen.Unlock()
	var last engine.StepReport
	var search func([]engine.StepReport)
	search = func(steps []engine.StepReport) {
		for _, s := range steps {
			search(s.Steps)
			if s.Name == name {
				last = s
			}
		}
	}
	for _, r := range f.seen.reports {
		search(r.Steps)
	}
	if last.State != state || !containsAll(last.Message, message) {
		f.t.Errorf("step %s is %q with the message %q, want %s with %q", name, last.State, last.Message, state, message)
	}
}

// wantRecords compares the records since the last call with a YAML list.
func (f *fixture) wantRecords(want string) {
	f.t.Helper()
	got := []any{}
	for _, r := range f.Records() {
		got = append(got, r.Data)
	}
	if !object.Equal(got, parse(want)) {
		f.t.Errorf("the records are %v, want %s", got, want)
	}
}
