package engine_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine"
)

// playRayCluster checks that no Pod is made beyond those that are wanted, and that the wanted ones are there in the end.
func playRayCluster(c *rayChaos) {
	hosts := inTurn(c, 1, 2)
	replicas, image, suspend := 2, 1, false
	// most is the highest number of replicas that operon may take to be wanted.
	var most atomic.Int64
	write := func() {
		c.weather.tell("%d replicas of %d hosts, image %d, suspend %t", replicas, hosts, image, suspend)
		most.Store(max(most.Load(), int64(replicas)))
		c.write("RayCluster/ray", fmt.Sprintf(`{spec: {suspend: %t, upgradeStrategy: {type: Recreate}, headGroupSpec: {template: %[2]s},
			workerGroupSpecs: [{groupName: g, replicas: %[3]d, numOfHosts: %[4]d, template: %[2]s}]}}`, suspend, rayTemplate(image), replicas, hosts))
		if len(c.held) == 0 {
			c.must(c.Settle())
			most.Store(int64(replicas))
		}
	}
	c.check = func(r engine.Request) {
		if r.Resource != "pods" || r.Verb != "create" {
			return
		}
		role, wanted := "worker", int(most.Load())*hosts
		if strings.HasPrefix(r.Name, "ray-head") {
			role, wanted = "head", 1
		}
		if present := c.list(rayPods, "ray.io/node-type="+role); len(present) >= wanted && !hasName(present, r.Name) {
			c.t.Errorf("%s is made, although there are %d such Pods and %d are wanted", r.Name, len(present), wanted)
		}
	}

	write()
	c.storm(c.startPods, c.harmPod, c.harmPod, c.harmPod,
		func() { replicas = 1 + c.dice.IntN(3); write() },
		func() { image++; write() },
		func() { suspend = !suspend && c.dice.IntN(2) == 0; write() },
	)
	suspend = false
	write()
	c.must(c.Settle())
	c.startPods()
	c.must(c.Settle())

	c.want("RayCluster/ray", "status.readyWorkerReplicas", fmt.Sprint(replicas*hosts))
	places := map[string]bool{}
	for _, pod := range c.list(rayPods, "") {
		if got := firstContainer(pod, "spec")["image"]; got != fmt.Sprint("ray:", image) {
			c.t.Errorf("%s has the image %s, want ray:%d", pod.GetName(), got, image)
		}
		places[pod.GetLabels()["ray.io/worker-group-replica-index"]+"/"+pod.GetLabels()["ray.io/replica-host-index"]] = true
	}
	if len(places) != replicas*hosts+1 {
		c.t.Errorf("the Pods have the places %v, want one each for the head and %d workers", places, replicas*hosts)
	}
}

// The server may store a create after its request has timed out and operon has looked for it. Only the name stops a second Pod then.
func TestRayPodsAreAskedForUnderTheSameNames(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.must(f.Load(loadKubeRay(t)))
	var (
		mu       sync.Mutex
		attempts = map[string]int{}
	)
	f.Intercept(func(r engine.Request) error {
		if r.Verb != "create" || r.Resource != "pods" {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		attempts[r.Name]++
		return apierrors.NewTimeoutError("the request has not ended in time", 0)
	})
	f.put("RayCluster/ray", fmt.Sprintf(`{spec: {headGroupSpec: {template: %s},
		workerGroupSpecs: [{groupName: g, replicas: 2, template: %[1]s}]}}`, rayTemplate(1)))
	f.advance(time.Second)
	f.must(f.Restart())
	f.advance(time.Second)

	mu.Lock()
	defer mu.Unlock()
	if len(attempts) != 3 {
		t.Errorf("the creates were %v, want those of a head and two workers", attempts)
	}
	for name, count := range attempts {
		if count < 2 {
			t.Errorf("%s was not asked for again", name)
		}
	}
}

// harmPod has a Pod fail, or deletes it.
func (c *rayChaos) harmPod() {
	pods := c.list(rayPods, "")
	if len(pods) == 0 {
		return
	}
	pod := pick(c.dice, pods...)
	if c.dice.IntN(2) == 0 {
		c.weather.tell("%s fails", pod.GetName())
		c.patchStatus(rayPods, `{"phase": "Failed"}`, pod)
		return
	}
	c.weather.tell("delete %s", pod.GetName())
	if err := c.Delete(&pod); !apierrors.IsNotFound(err) {
		c.must(err)
	}
}
