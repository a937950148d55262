package engine_test

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/rules"
)

// chaosIntent is what the users have asked for. The settled cluster must follow from it alone.
type chaosIntent struct {
	version chaosVersion
	apps    []chaosApp // oldest first
	nodes   sets.Set[string]
	guard   bool
}

type chaosApp struct {
	name            string
	size            int
	value, node     string
	shares, guarded bool
}

func (a chaosApp) sameName(other chaosApp) bool { return a.name == other.name }

func (a chaosApp) fields() string {
	return fmt.Sprintf(`{metadata: {labels: {guarded: "%t"}}, spec: {size: %d, value: %q, node: %s, shares: %t}}`, a.guarded, a.size, a.value, a.node, a.shares)
}

// chaosVersion is a version of the bundle.
type chaosVersion struct {
	// account adds a kind of child, and with it a finalizer.
	account bool
	// mainRule, itemStep and guardRule are names. There is no guard rule for "".
	mainRule, itemStep, guardRule string
	// moved puts the step loose into the rule extras.
	moved bool
}

// A run keeps to one family of versions. A step that goes, or is renamed, as its rule is renamed would rightly leave its children for good.
var chaosFamilies = [][]chaosVersion{
	{
		{account: true, mainRule: "app", itemStep: "items", guardRule: "guard"},
		{mainRule: "app", itemStep: "items", guardRule: "guard"},
		{account: true, mainRule: "app", itemStep: "parts", guardRule: "sentry"},
		{mainRule: "app", itemStep: "parts"},
	},
	{
		{mainRule: "app", itemStep: "items", guardRule: "guard"},
		{mainRule: "app", itemStep: "items", guardRule: "guard", moved: true},
		{mainRule: "main", itemStep: "items", guardRule: "guard"},
		{mainRule: "main", itemStep: "items", guardRule: "guard", moved: true},
	},
}

const looseStep = `
  - name: loose
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${name}-loose", ownerReferences: []}, data: {value: "${self.spec.value}"}}`

func (v chaosVersion) text() string {
	text := ruleWith("extras", `
  - {name: extra, apply: "${configMap(name + '-extra', {})}"}`)
	if v.moved {
		text += looseStep
	}
	text += anyRule + `
name: ` + v.mainRule + `
watch: {apiVersion: example.com/v1, kind: App}
status:
  children: ${steps.` + v.itemStep + `.children.size() + steps.perNode.children.size()}
steps:
  - name: ` + v.itemStep + `
    forEach: {i: "${lists.range(self.spec.size)}"}
    apply: "${configMap(name + '-' + string(i), {'value': self.spec.value})}"
  - name: perNode
    forEach: {node: "${nodes.list()}"}
    apply: "${configMap(name + '-' + node.metadata.name, {'value': node.metadata.name})}"
  - name: shared
    when: ${self.spec.shares}
    shared: true
    apply: "${configMap('shared', {'value': self.spec.value})}"`
	if !v.moved {
		text += looseStep
	}
	if v.account {
		text += `
  - name: account
    after: [loose]
    apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: "${name}"}}`
	}
	if v.guardRule != "" {
		text += anyRule + `
name: ` + v.guardRule + `
when: ${configMaps.get('settings', 'chaos').value().data.guard == 'true'}
watch: {apiVersion: example.com/v1, kind: App, labels: guarded=true}
finalizer: example.com/` + v.guardRule + `
steps:
  - name: pin
    crossNamespace: true
    mark: ${nodes.get(self.spec.node)}
    with: {metadata: {labels: {"pinned-by-${name}": "yes"}}}`
	}
	return text
}

// chaosWish says that an App wants a child, which is given as resource/name.
type chaosWish struct{ app, child string }

func (in chaosIntent) wishes() sets.Set[chaosWish] {
	wishes := sets.New[chaosWish]()
	for _, app := range in.apps {
		suffixes := append([]string{"0", "1"}[:app.size:app.size], "loose")
		for _, suffix := range append(suffixes, in.nodes.UnsortedList()...) {
			wishes.Insert(chaosWish{app.name, "configmaps/" + app.name + "-" + suffix})
		}
		if app.shares {
			wishes.Insert(chaosWish{app.name, "configmaps/shared"})
		}
		if in.version.account {
			wishes.Insert(chaosWish{app.name, "serviceaccounts/" + app.name})
		}
	}
	return wishes
}

func (in chaosIntent) writeSettings(f *fixture) {
	f.write("ConfigMap/settings/chaos", fmt.Sprintf(`data: {guard: "%t"}`, in.guard))
}

// play brings an empty cluster to the intent, with nothing in the way.
func (in chaosIntent) play(f *fixture, bundles map[chaosVersion]*rules.Bundle) {
	in.writeSettings(f)
	for node := range in.nodes {
		f.write("Node/"+node, "")
	}
	for _, app := range in.apps {
		f.SetTime(f.Now().Add(time.Second))
		f.write("App/"+app.name, app.fields())
	}
	f.must(f.Load(bundles[in.version]))
}
