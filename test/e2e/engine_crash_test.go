package e2e

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

func TestARolloutSurvivesKillsAndAnAPIServerRestart(t *testing.T) {
	t.Parallel()
	const apps = 30
	plane := controlplane.Start(t)
	r := newEngineRig(t, plane, webAppFiles(t, plane), "--workers", "2")
	rollOut := func(image string) {
		var docs []string
		for i := range apps {
			docs = append(docs, webAppNamed(fmt.Sprint("app-", i), image))
		}
		r.apply(strings.Join(docs, "\n---\n"))
	}
	running := func(image string) (count int) {
		for _, d := range r.list("apps/v1 Deployment") {
			if strings.Contains(fmt.Sprint(d.Object["spec"]), "image:"+image+" ") {
				count++
			}
		}
		return count
	}
	converge := func(image string) map[string]types.UID {
		uids := map[string]types.UID{}
		controlplane.Eventually(t, "every app to run "+image, func() error {
			if count := running(image); count != apps {
				return fmt.Errorf("%d of %d do", count, apps)
			}
			return nil
		})
		for _, kind := range []string{"apps/v1 Deployment", "v1 Service", "v1 ServiceAccount", "v1 ConfigMap"} {
			for _, child := range r.list(kind) {
				uids[kind+" "+child.GetName()] = child.GetUID()
			}
		}
		return uids
	}
	rollOut("app:0")
	before := converge("app:0")

	random, midway := rand.New(rand.NewPCG(1, 2)), 0
	for round := 1; round <= 10; round++ {
		image := fmt.Sprint("app:", round)
		r.Kill()
		rollOut(image)
		r.Spawn(t)
		begun := func(context.Context) (bool, error) { return running(image) > 0, nil }
		if err := wait.PollUntilContextTimeout(t.Context(), 5*time.Millisecond, controlplane.Patience, true, begun); err != nil {
			t.Fatalf("no app runs %s: %v", image, err)
		}
		time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		r.Kill()
		if running(image) < apps {
			midway++
		}
	}
	if midway == 0 {
		t.Error("no kill came in the middle of a rollout")
	}
	r.Restart(t)
	converge("app:10")

	pid := r.PID()
	rollOut("app:11")
	plane.StopAPIServer()
	plane.StartAPIServer(t)
	converge("app:11")
	rollOut("app:12")
	if after := converge("app:12"); len(after) != 4*apps || !maps.Equal(before, after) {
		t.Errorf("the children were\n%v\nand are\n%v", before, after)
	}
	if r.PID() != pid || r.Ready() != nil {
		t.Error("operon did not outlive the API server")
	}
}
