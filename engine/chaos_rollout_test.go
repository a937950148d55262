package engine_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/rules"
)

const fleetSize = 5

var fleetVersions = []fleetVersion{firstVersion, nextVersion, badVersion, cutVersion, {"next", false}}

// TestChaosInRollouts changes the rules, approves, pauses and kills the leader at random, against a cluster with the faults of TestChaos.
// No parent may ever be under two revisions, and nothing may be deleted without an approval.
func TestChaosInRollouts(t *testing.T) {
	bundles := map[fleetVersion]*rules.Bundle{}
	for _, v := range fleetVersions {
		bundles[v] = compile(t, "test", v.text())
	}
	seeds := (*chaosSeeds + 3) / 4
	var killedIn sync.Map
	t.Cleanup(func() {
		for _, state := range []string{engine.StateRunning, engine.StateHeld, engine.StateRollingOut, engine.StateRolledBack, engine.StatePaused, engine.StateBroken} {
			if _, wasKilled := killedIn.Load(state); !wasKilled && seeds >= 25 {
				t.Errorf("no seed has killed the leader in the state %s", state)
			}
		}
	})
	for seed := *chaosFirst; seed < *chaosFirst+seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := newRolloutChaos(t, uint64(seed), bundles, &killedIn)
			defer c.weather.report(seed)
			for range 24 {
				c.move()
			}
			c.calm()
			c.checkHistory()
		})
	}
}

type rolloutChaos struct {
	*fixture
	dice     *rand.Rand
	weather  *weather
	bundles  map[fleetVersion]*rules.Bundle
	killedIn *sync.Map
	files    fleetVersion
	// mayDelete says that a revision without ServiceAccounts has been approved, since all parents last had one.
	mayDelete atomic.Bool
	watches   []watch.Interface
}

var deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}

func newRolloutChaos(t *testing.T, seed uint64, bundles map[fleetVersion]*rules.Bundle, killedIn *sync.Map) *rolloutChaos {
	c := &rolloutChaos{
		fixture: startFleet(t, firstVersion.text(), fleetSize), dice: rand.New(rand.NewPCG(seed, 0)),
		bundles: bundles, killedIn: killedIn, files: firstVersion,
	}
	for _, resource := range []schema.GroupVersionResource{configMaps, deployments} {
		w, err := c.Client("historian").Resource(resource).Watch(t.Context(), metav1.ListOptions{})
		c.must(err)
		t.Cleanup(w.Stop)
		c.watches = append(c.watches, w)
	}
	c.weather = newWeather(c.fixture, seed, pick(c.dice, 0, 6, 12), func(r engine.Request) {
		if r.Verb == "delete" && r.Namespace == "default" && !c.mayDelete.Load() {
			t.Errorf("operon sends %s without an approval", describe(r))
		}
	})
	return c
}

func (c *rolloutChaos) move() {
	pick(c.dice, c.edit, c.edit, c.edit, c.edit, c.breakFiles, c.approveNext, c.togglePause, c.editApp,
		c.kill, c.kill, c.kill, c.progress, c.progress, c.progress, c.wait, c.wait)()
	if c.dice.IntN(30) == 0 {
		c.calm()
	}
}

func (c *rolloutChaos) edit() {
	c.files = pick(c.dice, fleetVersions...)
	c.load()
}

func (c *rolloutChaos) load() {
	c.weather.tell("load %+v", c.files)
	_ = c.Load(c.bundles[c.files]) // the ledger may be refused, for now
}

func (c *rolloutChaos) breakFiles() {
	c.weather.tell("break the files")
	c.must(c.LoadBroken("test", errors.New("no such key")))
}

func (c *rolloutChaos) versionOf(revision string) fleetVersion {
	for v, bundle := range c.bundles {
		if bundle.Revision == revision {
			return v
		}
	}
	c.t.Fatalf("%q is no revision that was loaded", revision)
	return fleetVersion{}
}

func (c *rolloutChaos) approveNext() {
	if next := c.status().Next; next != nil {
		version := c.versionOf(next.Revision)
		c.weather.tell("approve %+v", version)
		c.mayDelete.CompareAndSwap(false, !version.accounts)
		c.approve(next.Revision)
	}
}

func (c *rolloutChaos) togglePause() {
	if c.dice.IntN(2) == 0 {
		c.weather.tell("pause")
		c.must(c.Installation().Pause(c.t.Context(), "test"))
	} else {
		c.weather.tell("resume")
		c.must(c.Installation().Resume(c.t.Context(), "test"))
	}
}

func (c *rolloutChaos) editApp() {
	ref := fmt.Sprint("App/a", c.dice.IntN(fleetSize))
	c.weather.tell("edit %s", ref)
	c.write(ref, fmt.Sprintf(`spec: {note: "%d"}`, c.dice.Int()))
}

func (c *rolloutChaos) progress() {
	c.weather.tell("heal")
	c.endWave()
}

func (c *rolloutChaos) wait() {
	d := pick(c.dice, time.Second, engine.DefaultRolloutDeadline+time.Minute)
	c.weather.tell("wait %s", d)
	c.advance(d)
}

// kill ends the leader some requests into whatever it does next.
func (c *rolloutChaos) kill() {
	c.weather.killAfter(pick(c.dice, 0, 1, 2, 3, 5, 8))
	pick(c.dice, c.edit, c.approveNext, c.progress, c.editApp)()
	c.must(c.Settle())
	c.Stop()
	c.killedIn.Store(c.status().State, true)
	c.weather.revive()
	c.load()
}

// calm ends all faults, lets any rollout end, and checks that the last good revision runs for every parent.
func (c *rolloutChaos) calm() {
	defer c.weather.clear()()
	c.must(c.Installation().Resume(c.t.Context(), "test"))
	c.load()
	for range 2 {
		c.advance(time.Minute)
		for range fleetSize {
			c.endWave()
		}
		c.advance(engine.DefaultRolloutDeadline + time.Minute)
	}
	status := c.status()
	stable := c.versionOf(status.Revision)
	if isRunning := status.State == engine.StateRunning; isRunning != (stable == c.files) || status.State == engine.StateRollingOut {
		c.t.Errorf("the bundle is %s under %+v, and the files are %+v", status.State, stable, c.files)
	}
	c.wantTagged(stable.tag, fleetSize)
	if accounts := c.count("ServiceAccount"); (stable.accounts && accounts != fleetSize) || (!stable.accounts && accounts != 0) {
		c.t.Errorf("there are %d ServiceAccounts under %+v", accounts, stable)
	}
	if stable.accounts {
		c.mayDelete.Store(false)
	}
}

// history returns every state that a ConfigMap or a Deployment has had, oldest first.
func (c *rolloutChaos) history() (states []*unstructured.Unstructured) {
	c.write("ConfigMap/end", "")
	c.write("Deployment/end", "")
	for _, w := range c.watches {
		for e := range w.ResultChan() {
			o, _ := e.Object.(*unstructured.Unstructured)
			if o.GetName() == "end" {
				break
			}
			states = append(states, o)
		}
	}
	slices.SortFunc(states, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(object.VersionOf(a.Object), object.VersionOf(b.Object))
	})
	return states
}

// checkHistory checks that each parent's children were written only under revisions that the stored
// record had given the parent, and never under one of them once a later one had written.
func (c *rolloutChaos) checkHistory() {
	// allowed has, by parent, the tag that was last written and those that have been assigned since.
	allowed := map[string][]string{}
	tags := map[string]string{}
	for i := range fleetSize {
		allowed[fmt.Sprint("a", i)] = []string{firstVersion.tag}
	}
	for _, o := range c.history() {
		if strings.HasPrefix(o.GetName(), "operon-state-") {
			for name := range allowed {
				allowed[name] = append(allowed[name], c.assignedTag(o, name))
			}
		}
		tag := tagOf(o)
		if tag == tags[refOf(o)] {
			continue
		}
		tags[refOf(o)] = tag
		i := slices.Index(allowed[o.GetName()], tag)
		if i < 0 {
			c.t.Fatalf("%s gets the tag %s while its parent may have %q", refOf(o), tag, allowed[o.GetName()])
		}
		allowed[o.GetName()] = allowed[o.GetName()][i:]
	}
}

func (c *rolloutChaos) assignedTag(state *unstructured.Unstructured, app string) string {
	var stored struct{ Value rollout.Record }
	c.must(json.Unmarshal([]byte(object.Text(state.Object, "data", "rollout")), &stored))
	if stored.Value.Moved("App/default/" + app) {
		return c.versionOf(stored.Value.Next).tag
	}
	return c.versionOf(stored.Value.Stable).tag
}
