package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

var (
	rayPods     = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	rayServices = schema.GroupVersionResource{Version: "v1", Resource: "services"}
	submitters  = schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}
	rayClusters = schema.GroupVersionResource{Group: "ray.io", Version: "v1", Resource: "rayclusters"}
)

// TestChaosInRay plays each kind of kuberay amid kills, refused writes, lost replies and late events.
func TestChaosInRay(t *testing.T) {
	bundle := loadKubeRay(t)
	for name, play := range map[string]func(*rayChaos){"cluster": playRayCluster, "job": playRayJob, "service": playRayService} {
		for seed := *chaosFirst; seed < *chaosFirst+max(*chaosSeeds/40, 1); seed++ {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				c := newRayChaos(t, bundle, uint64(seed))
				defer c.weather.report(seed)
				play(c)
				c.Writes()
				c.must(c.Restart())
				c.wantWrites()
			})
		}
	}
}

func loadKubeRay(t *testing.T) *rules.Bundle {
	t.Helper()
	bundle, err := rules.Read("../rules/bundles/kuberay")[0].Load(rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

type rayChaos struct {
	*fixture
	seed    uint64
	dice    *rand.Rand
	weather *weather
	held    []func()

	// check sees each of operon's requests first, and dashboard answers its calls.
	check     func(engine.Request)
	dashboard func(call string) ([]byte, error)
}

func newRayChaos(t *testing.T, bundle *rules.Bundle, seed uint64) *rayChaos {
	c := &rayChaos{seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), check: func(engine.Request) {}}
	c.fixture = newFixture(t, engine.SimulationOptions{Workers: 4, Get: func(call string) ([]byte, error) { return c.dashboard(call) }})
	c.must(c.Load(bundle))
	c.weather = newWeather(c.fixture, seed, pick(c.dice, 2, 3, 6), func(r engine.Request) { c.check(r) })
	return c
}

// inTurn picks by the seed, so that a few seeds in a row play every variant.
func inTurn[T any](c *rayChaos, variants ...T) T { return variants[c.seed%uint64(len(variants))] }

// storm makes moves at random, and leaves the faults over.
func (c *rayChaos) storm(moves ...func()) {
	for range 20 {
		move := pick(c.dice, moves...)
		switch c.dice.IntN(8) {
		case 0, 1:
			c.delay()
		case 2:
			c.catchUp()
		case 3, 4:
			move = c.killing(move)
		}
		move()
		c.wait(pick(c.dice, 0, 250*time.Millisecond, 3*time.Second))
	}
	c.weather.clear()
	c.catchUp()
	c.wait(time.Minute)
}

func (c *rayChaos) delay() {
	resource := pick(c.dice, everything, rayPods, rayPods, rayClusters, submitters, rayServices)
	c.weather.tell("delay the events of %q", resource.Resource)
	c.held = append(c.held, c.Hold(resource))
}

func (c *rayChaos) catchUp() {
	c.weather.tell("deliver the events")
	for _, release := range c.held {
		release()
	}
	c.held = nil
}

// killing returns a move a few requests after which operon is killed.
func (c *rayChaos) killing(move func()) func() {
	return func() {
		c.weather.killAfter(c.dice.IntN(6))
		move()
		c.wait(2 * time.Second)
		c.Stop()
		c.weather.revive()
		_ = c.Restart() // the weather may refuse its first requests, which it repeats
	}
}

func (c *rayChaos) wait(d time.Duration) {
	c.weather.tell("wait %s", d)
	c.advance(d)
}

// list may be called from an interceptor.
func (c *rayChaos) list(resource schema.GroupVersionResource, selector string) []unstructured.Unstructured {
	found, err := c.Client("observer").Resource(resource).Namespace("default").List(c.t.Context(), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		c.t.Errorf("list %s: %v", resource.Resource, err)
		return nil
	}
	return found.Items
}

// startPods does a kubelet's part.
func (c *rayChaos) startPods() {
	c.weather.tell("the Pods start")
	c.patchStatus(rayPods, `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`, c.list(rayPods, "")...)
}

// patchStatus passes over an object that operon has deleted meanwhile.
func (c *rayChaos) patchStatus(resource schema.GroupVersionResource, status string, objects ...unstructured.Unstructured) {
	client := c.Client("kubelet").Resource(resource).Namespace("default")
	for _, o := range objects {
		_, err := client.Patch(c.t.Context(), o.GetName(), types.MergePatchType, []byte(`{"status": `+status+`}`), metav1.PatchOptions{}, "status")
		if !apierrors.IsNotFound(err) {
			c.must(err)
		}
	}
}

func rayTemplate(image int) string {
	return fmt.Sprintf("{spec: {containers: [{name: ray, image: 'ray:%d'}]}}", image)
}

func hasName(objects []unstructured.Unstructured, name string) bool {
	return slices.ContainsFunc(objects, func(o unstructured.Unstructured) bool { return o.GetName() == name })
}

// firstContainer returns that of the Pod spec at a path.
func firstContainer(o unstructured.Unstructured, path ...string) map[string]any {
	return object.Map(o.Object, path...)["containers"].([]any)[0].(map[string]any)
}
