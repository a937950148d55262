package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// TestChaos plays random edits, renames, restarts, restores and orphaning deletions against a cluster that
// refuses writes, loses replies, delays events and has gaps in discovery. A seed fixes the moves; the workers' timing stays free.
func TestChaos(t *testing.T) {
	bundles := map[chaosVersion]*rules.Bundle{}
	for _, v := range slices.Concat(chaosFamilies...) {
		bundles[v] = compile(t, "test", v.text())
	}
	for seed := *chaosFirst; seed < *chaosFirst+*chaosSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := newChaos(t, uint64(seed), bundles)
			defer c.weather.report(seed)
			for range 16 {
				c.move()
			}
			c.weather.clear()
			c.calm()
			c.Writes()
			c.advance(time.Hour)
			c.must(c.Restart())
			c.wantWrites()
		})
	}
}

type chaos struct {
	*fixture
	dice    *rand.Rand
	weather *weather
	bundles map[chaosVersion]*rules.Bundle
	family  []chaosVersion
	intent  chaosIntent
	held    []func()

	mu sync.Mutex // guards safe
	// safe are the children that have been wanted ever since the last calm.
	safe sets.Set[chaosWish]
}

func newChaos(t *testing.T, seed uint64, bundles map[chaosVersion]*rules.Bundle) *chaos {
	c := &chaos{fixture: newFixture(t, engine.SimulationOptions{Workers: 4}), bundles: bundles, dice: rand.New(rand.NewPCG(seed, 0))}
	c.family = pick(c.dice, chaosFamilies...)
	c.intent = chaosIntent{version: pick(c.dice, c.family...), nodes: sets.New("n1"), guard: true}
	c.intent.apps = []chaosApp{c.randomApp("a")}
	c.intent.play(c.fixture, bundles)
	c.safe = c.intent.wishes()
	c.weather = newWeather(c.fixture, seed, pick(c.dice, 0, 3, 6, 12), c.checkSafe)
	return c
}

func (c *chaos) checkSafe(r engine.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for wish := range c.safe {
		if r.Verb == "delete" && wish.child == r.Resource+"/"+r.Name {
			c.t.Errorf("%s is deleted while App/%s wants it", wish.child, wish.app)
		}
	}
}

// tell records a move before it is made, and what it stops wanting.
func (c *chaos) tell(format string, args ...any) {
	c.weather.tell(format, args...)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.safe = c.safe.Intersection(c.intent.wishes())
}

func (c *chaos) randomApp(name string) chaosApp {
	return chaosApp{name, c.dice.IntN(3), pick(c.dice, "x", "y"), pick(c.dice, "n1", "n2"), c.dice.IntN(3) > 0, c.dice.IntN(3) > 0}
}

// move makes one random move. Most do not wait for operon.
func (c *chaos) move() {
	pick(c.dice,
		c.editApp, c.editApp, c.editApp, c.editApp, c.deleteApp, c.deleteApp, c.toggleNode, c.toggleGuard, c.damageChild,
		c.reload, c.restart, c.delay, c.catchUp, c.wait, c.wait, c.disaster,
	)()
	if c.dice.IntN(40) == 0 {
		c.calm()
	} else if c.dice.IntN(3) == 0 {
		c.tell("settle")
		c.must(c.Settle())
	}
}

func (c *chaos) editApp() {
	app := c.randomApp(pick(c.dice, "a", "b", "c"))
	if i := slices.IndexFunc(c.intent.apps, app.sameName); i >= 0 {
		c.intent.apps[i] = app
	} else if c.find("App/"+app.name) == nil {
		c.intent.apps = append(c.intent.apps, app)
		c.SetTime(c.Now().Add(time.Second)) // the newest parent wins a shared child
	} else {
		return // its namesake is still being deleted
	}
	c.tell("write %+v", app)
	c.write("App/"+app.name, app.fields())
}

func (c *chaos) deleteApp() {
	if len(c.intent.apps) > 0 {
		app := pick(c.dice, c.intent.apps...)
		c.intent.apps = slices.DeleteFunc(c.intent.apps, app.sameName)
		c.tell("delete App/%s", app.name)
		c.must(c.Delete(c.build("App/"+app.name, "")))
	}
}

func (c *chaos) toggleNode() {
	node := pick(c.dice, "n1", "n2")
	had := c.intent.nodes.Has(node)
	c.intent.nodes = c.intent.nodes.SymmetricDifference(sets.New(node))
	c.tell("Node/%s exists: %t", node, !had)
	if had {
		c.must(c.Delete(c.build("Node/"+node, "")))
	} else {
		c.write("Node/"+node, "")
	}
}

func (c *chaos) toggleGuard() {
	c.intent.guard = !c.intent.guard
	c.tell("the setting guard is %t", c.intent.guard)
	c.intent.writeSettings(c.fixture)
}

func (c *chaos) damageChild() {
	name := pick(c.dice, "a-0", "a-loose", "b-0", "shared")
	client := c.Client("vandal").Resource(configMaps).Namespace("default")
	patch := pick(c.dice, "", `{"data": {"value": "wrong"}}`, `{"data": null}`)
	c.tell("damage ConfigMap/%s %s", name, patch)
	var err error
	if patch == "" {
		if name == "shared" {
			// The claims go with it, and its successor rightly goes with the last parent that has claimed that.
			c.mu.Lock()
			maps.DeleteFunc(c.safe, func(wish chaosWish, _ sets.Empty) bool { return wish.child == "configmaps/shared" })
			c.mu.Unlock()
		}
		err = c.Delete(c.build("ConfigMap/"+name, ""))
	} else {
		_, err = client.Patch(c.t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	}
	if !apierrors.IsNotFound(err) {
		c.must(err)
	}
}

func (c *chaos) reload() {
	c.intent.version = pick(c.dice, c.family...)
	c.tell("load %+v", c.intent.version)
	_ = c.Load(c.bundles[c.intent.version]) // the ledger may be refused, for now
}

// restart kills operon after a few more requests, and changes things while it is down.
func (c *chaos) restart() {
	c.weather.killAfter(pick(c.dice, 0, 1, 2, 3, 5, 8, immortal))
	pick(c.dice, c.editApp, c.deleteApp, c.reload)()
	c.must(c.Settle())
	c.Stop()
	c.weather.revive()
	for range c.dice.IntN(3) {
		pick(c.dice, c.editApp, c.deleteApp, c.toggleNode, c.toggleGuard, c.damageChild)()
	}
	if c.dice.IntN(2) == 0 {
		c.intent.version = pick(c.dice, c.family...)
	}
	c.tell("start %+v", c.intent.version)
	_ = c.Load(c.bundles[c.intent.version]) // as in reload
}

func (c *chaos) disaster() { pick(c.dice, c.loseAndRestore, c.orphanAndReplace, c.hideGroup)() }

// loseAndRestore brings everything back from a backup, with new UIDs, and the parents last.
func (c *chaos) loseAndRestore() {
	c.calm() // what was on its way out would otherwise be restored, and wait for a day
	c.tell("restore from a backup")
	parents, others := c.loseEverything().split()
	c.restore(others)
	if c.dice.IntN(2) == 0 {
		c.tell("start before the parents are back")
		_ = c.Restart() // as in reload
		c.wait()
	}
	for _, app := range c.intent.apps {
		c.SetTime(c.Now().Add(time.Second))
		c.restore(slices.DeleteFunc(slices.Clone(parents), func(o *unstructured.Unstructured) bool { return o.GetName() != app.name }))
	}
	_ = c.Load(c.bundles[c.intent.version]) // as in reload
	c.wait()
	c.calm() // so would the children of a parent that went before it had taken them up
}

// orphanAndReplace deletes an App so that its children stay, and creates it again.
func (c *chaos) orphanAndReplace() {
	if len(c.intent.apps) == 0 {
		return
	}
	c.calm()
	app := pick(c.dice, c.intent.apps...)
	c.tell("orphan the children of App/%s", app.name)
	c.orphan(app.name)
	for c.find("App/"+app.name) != nil || c.dice.IntN(2) == 0 {
		c.advance(time.Minute)
	}
	c.intent.apps = append(slices.DeleteFunc(c.intent.apps, app.sameName), app)
	c.SetTime(c.Now().Add(time.Second))
	c.tell("write %+v", app)
	c.write("App/"+app.name, app.fields())
	c.calm() // orphans would rightly stay for good, if their new parent went before it had taken them up
}

func (c *chaos) hideGroup() {
	c.tell("discovery lacks the group of App")
	reveal := c.Hide("example.com")
	pick(c.dice, c.wait, c.reload)()
	reveal()
}

func (c *chaos) delay() {
	resource := pick(c.dice, everything, apps, configMaps, configMaps.GroupVersion().WithResource("nodes"))
	c.tell("delay the events of %q", resource.Resource)
	c.held = append(c.held, c.Hold(resource))
}

func (c *chaos) catchUp() {
	c.tell("deliver the events")
	for _, release := range c.held {
		release()
	}
	c.held = nil
}

func (c *chaos) wait() {
	c.tell("wait")
	c.advance(250 * time.Millisecond)
}

// calm ends all faults for a while, and compares the cluster with that of a run which had none.
func (c *chaos) calm() {
	defer c.weather.clear()()
	c.catchUp()
	c.advance(10 * time.Minute)

	clean := newFixture(c.t, engine.SimulationOptions{})
	defer clean.Close()
	c.intent.play(clean, c.bundles)
	if events := clean.events(""); len(events) > 0 {
		c.t.Errorf("the clean run has the events %q", events)
	}
	if diff := cmp.Diff(essence(clean), essence(c.fixture)); diff != "" {
		c.t.Errorf("the cluster differs from that of a clean run (-clean +got):\n%s", diff)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.safe = c.intent.wishes()
	for wish := range c.safe {
		if _, name, _ := strings.Cut(wish.child, "/"); clean.find("ConfigMap/"+name) == nil && clean.find("ServiceAccount/"+name) == nil {
			c.t.Errorf("the clean run lacks %s", wish.child)
		}
	}
}

// essence returns the objects, less what depends on the way that led to them.
func essence(f *fixture) map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, u := range f.Objects() {
		if u.GetKind() == "Event" || u.GetNamespace() == rules.DefaultNamespace {
			continue
		}
		var bonds []string
		for _, claim := range object.New(u).Claims(object.Cluster{}) {
			bonds = append(bonds, fmt.Sprint("claim ", claim.Rule, " ", claim.Step, " ", claim.Parent))
		}
		for _, owner := range u.GetOwnerReferences() {
			bonds = append(bonds, "owner "+owner.Name)
		}
		for key, value := range u.GetLabels() {
			bonds = append(bonds, "label "+key+"="+value)
		}
		bonds = append(bonds, u.GetFinalizers()...)
		slices.Sort(bonds)
		objects[refOf(u)] = maps.Clone(u.Object)
		objects[refOf(u)]["metadata"] = map[string]any{"bonds": bonds, "deleting": u.GetDeletionTimestamp() != nil}
	}
	return objects
}
