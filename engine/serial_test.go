package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/sim"
	"github.com/operon-dev/operon/rules"
)

// ticketRule gives each App a ticket with the next number.
const ticketRule = appRule + `
serial: true
priority: ${self.?spec.priority.orValue(0)}
steps:
  - name: ticket
    update: never
    apply: "${configMap(name, {'number': string(configMaps.list('default').size())})}"
`

func TestSerialPassesGoByPriorityAndThenByAge(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	f.put("App/old", "{}")
	f.advance(time.Minute)
	f.put("App/new", "{}")
	f.put("App/urgent", "{spec: {priority: 1}}")
	f.load(ticketRule)
	f.want("ConfigMap/urgent", "data.number", "'0'")
	f.want("ConfigMap/old", "data.number", "'1'")
	f.want("ConfigMap/new", "data.number", "'2'")
}

func TestFirstSerialPassSeesWhatTheWatchHasNotToldOf(t *testing.T) {
	f := start(t, ticketRule)
	defer f.hold(configMaps)()
	f.put("ConfigMap/of-the-last-leader", "{}")
	f.put("App/a", "{}")
	f.want("ConfigMap/a", "data.number", "'1'")
}

func TestSerialPassSeesAWriteWhoseReplyWasLost(t *testing.T) {
	f := start(t, ticketRule)
	defer f.hold(configMaps)()
	f.refuse("create configmaps/a", sim.LostReply{Err: errServer})
	f.put("App/a", "{}")
	f.put("App/b", "{}")
	f.want("ConfigMap/a", "data.number", "'0'")
	f.want("ConfigMap/b", "data.number", "'1'")
}

func TestSerialPassWaitsForAWriteThatMayStillBeStored(t *testing.T) {
	timeout := apierrors.NewTimeoutError("the request has not ended in time", 0)
	t.Run("it is sent again", func(t *testing.T) {
		f := start(t, ticketRule)
		mend := f.refuse("create configmaps/a", timeout)
		f.put("App/a", "{}")
		f.put("App/b", "{}")
		f.wantAll("ConfigMap")
		mend()
		f.put("App/urgent", "{spec: {priority: 1}}")
		f.want("ConfigMap/a", "data.number", "'0'")
		f.want("ConfigMap/urgent", "data.number", "'1'")
	})
	t.Run("until the server has given it up", func(t *testing.T) {
		f := start(t, ticketRule)
		f.refuse("create configmaps/a", timeout)
		f.put("App/a", "{}")
		f.remove("App/a")
		f.put("App/b", "{}")
		f.advance(59 * time.Second)
		f.wantAll("ConfigMap")
		f.advance(time.Minute)
		f.wantAll("ConfigMap", "b")
	})
	t.Run("but not for one that a webhook has stopped", func(t *testing.T) {
		f := start(t, ticketRule)
		f.refuse("create configmaps/a", apierrors.NewInternalError(errors.New(`failed calling webhook "x": context deadline exceeded`)))
		f.put("App/a", "{}")
		f.put("App/b", "{}")
		f.wantAll("ConfigMap", "b")
	})
}

// seatRule gives the one seat to an App that wants it, and records that on the App.
const seatRule = library + `
sources:
  rivals: {apiVersion: example.com/v1, kind: App}` + appRule + `
serial: true
priority: ${self.?spec.priority.orValue(0)}
steps:
  - name: seat
    when: ${has(self.spec.wants) && !rivals.list('default').exists(a, a.annotation('seat').hasValue())}
    patch: ${self}
    with: {metadata: {annotations: {seat: taken}}}
`

func TestNewLeaderFencesOffThePatchesOfTheLast(t *testing.T) {
	// Of the last leader's patch, the server has heard, and nothing more.
	takeOver := func(t *testing.T) (f *fixture, storeLatePatch func() error) {
		f = start(t, seatRule)
		f.put("App/old", "{spec: {}}")
		late := f.get("App/old")
		late.SetAnnotations(map[string]string{"seat": "taken"})
		check := f.unchanged("App/old")
		f.must(f.Restart())
		check()
		return f, func() error {
			_, err := f.Client("last-leader").Resource(apps).Namespace("default").Update(t.Context(), late, metav1.UpdateOptions{})
			return err
		}
	}
	t.Run("one that comes after the first write is void", func(t *testing.T) {
		f, storeLatePatch := takeOver(t)
		f.put("App/new", "{spec: {wants: true}}")
		f.want("App/new", "metadata.annotations.seat", "taken")
		if err := storeLatePatch(); !apierrors.IsConflict(err) {
			t.Errorf("the late patch has given %v, want a conflict", err)
		}
	})
	t.Run("one that comes just before the fence is seen", func(t *testing.T) {
		f, storeLatePatch := takeOver(t)
		f.write("App/new", "{spec: {wants: true}}")
		f.before("patch apps/", func() {
			t.Cleanup(f.Hold(apps))
			f.must(storeLatePatch())
		})
		f.must(f.Settle())
		f.want("App/new", "metadata.annotations.seat", "null")
	})
	t.Run("the order of the line stands", func(t *testing.T) {
		f := start(t, seatRule)
		f.Stop()
		f.write("App/a", "{spec: {wants: true}}")
		f.write("App/urgent", "{spec: {wants: true, priority: 1}}")
		f.must(f.Restart())
		f.want("App/urgent", "metadata.annotations.seat", "taken")
	})
	t.Run("after a minute there is no need", func(t *testing.T) {
		f, _ := takeOver(t)
		defer f.unchanged("App/old")()
		f.advance(time.Minute)
		f.put("App/new", "{spec: {wants: true}}")
		f.want("App/new", "metadata.annotations.seat", "taken")
	})
}

const chaosGPUs = 4

// TestChaosInAllocation has more pods compete than fit, amid kills, refused writes, lost replies and late events.
func TestChaosInAllocation(t *testing.T) {
	var options rules.Options
	if err := options.Params.Set("gpu-sharing.standalone=true"); err != nil {
		t.Fatal(err)
	}
	bundle, err := rules.Read("../rules/bundles/gpu-sharing")[0].Load(options)
	if err != nil {
		t.Fatal(err)
	}
	for seed := *chaosFirst; seed < *chaosFirst+max(*chaosSeeds/40, 1); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			playAllocation(newFixture(t, engine.SimulationOptions{Workers: 4}), bundle, seed)
		})
	}
}

func playAllocation(f *fixture, bundle *rules.Bundle, seed int) {
	f.must(f.Load(bundle))
	f.put("Node/node", "{status: {allocatable: {pods: '100'}}}")
	for i := range chaosGPUs {
		f.put(fmt.Sprint("GPU/g", i), `{metadata: {labels: {tensor-fusion.ai/managed-by: node, tensor-fusion.ai/gpupool: p}},
			status: {phase: Running, capacity: {tflops: 1, vram: 16Gi}}}`)
	}
	dice := rand.New(rand.NewPCG(uint64(seed), 0))
	w := newWeather(f, uint64(seed), pick(dice, 2, 4), func(engine.Request) {})
	defer w.report(seed)

	for round := range 4 {
		for i := range 5 {
			f.write(fmt.Sprintf("Pod/p%d-%d", round, i), `{
				metadata: {labels: {tensor-fusion.ai/component: worker}, annotations: {tensor-fusion.ai/gpupool: p, tensor-fusion.ai/vram-request: 6Gi}},
				spec: {schedulingGates: [{name: tensor-fusion.ai/gpu}], containers: [{name: main, image: app}]}}`)
		}
		release := f.Hold(schema.GroupVersionResource{Version: "v1", Resource: "pods"})
		if dice.IntN(2) == 0 {
			w.killAfter(dice.IntN(12))
			f.advance(time.Second)
			f.Stop()
			w.revive()
			_ = f.Restart() // the weather may refuse its first requests, which it repeats
		}
		f.advance(5 * time.Second)
		holders := checkHolders(f)
		release()
		if len(holders) > 0 {
			f.write(pick(dice, holders...), "{status: {phase: Succeeded}}")
		}
	}
	w.clear()
	f.advance(10 * time.Minute)
	if holders := checkHolders(f); len(holders) != 2*chaosGPUs {
		f.t.Errorf("the holders are %q, but each of %d GPUs has room for two", holders, chaosGPUs)
	}
}

// checkHolders returns the pods that hold a GPU, and fails the test if they ask for more than it has.
func checkHolders(f *fixture) (holders []string) {
	f.t.Helper()
	used := map[string]int64{}
	for _, o := range f.Objects() {
		ids := o.GetAnnotations()["tensor-fusion.ai/gpu-ids"]
		if ids == "" || object.Text(o.Object, "status", "phase") == "Succeeded" {
			continue
		}
		holders = append(holders, refOf(o))
		request := resource.MustParse(o.GetAnnotations()["tensor-fusion.ai/vram-request"])
		for id := range strings.SplitSeq(ids, ",") {
			used[id] += request.Value()
			if used[id] > 16<<30 {
				f.t.Errorf("%s has been given %s, which was full", refOf(o), id)
			}
		}
	}
	return holders
}
