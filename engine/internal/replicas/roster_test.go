package replicas

import (
	"context"
	"slices"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
	"github.com/operon-dev/operon/engine/internal/serve"
)

type cluster struct {
	*namedtest.Cluster
	t *testing.T
}

func newCluster(t *testing.T) cluster {
	return cluster{namedtest.New(t, map[schema.GroupVersionResource]string{{Version: "v1", Resource: "configmaps"}: "ConfigMapList"}), t}
}

func (c cluster) roster(place string) *Roster {
	return New(serve.Options{Client: c.FakeDynamicClient, Clock: c.Clock}.WithDefaults(), Replica{Place: place}, func() {})
}

func (c cluster) run(place string) *Roster {
	r := c.roster(place)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	c.t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return r
}

// killed lists a replica that never runs again.
func (c cluster) killed(place string, leading bool) {
	r := c.roster(place)
	r.Lead(func() bool { return leading })
	r.stale.Store(true)
	if err := r.sync(c.t.Context()); err != nil {
		c.t.Fatal(err)
	}
}

func (c cluster) awaitOthers(r *Roster, want ...string) {
	c.t.Helper()
	c.Until("the other replicas to be as wanted", func() bool {
		view, err := r.View()
		var places []string
		for _, other := range view.Others {
			places = append(places, other.Place)
		}
		slices.Sort(places)
		return err == nil && slices.Equal(places, want)
	})
}

func TestKilledReplicasLeaveTheList(t *testing.T) {
	c := newCluster(t)
	c.killed("former leader", true)
	c.killed("lost", false)
	c.killed("restarted", false)
	r := c.run("restarted")
	c.awaitOthers(r, "former leader", "lost")
	r.Lead(func() bool { return true })
	c.awaitOthers(r, "lost")
	c.Pass(expiry + renewal)
	c.awaitOthers(r)
}

func TestAReplicaThatIsWronglyDroppedJoinsAgain(t *testing.T) {
	c := newCluster(t)
	leader := c.run("leader")
	leader.Lead(func() bool { return true })
	follower := c.run("follower")
	c.awaitOthers(leader, "follower")
	c.Until("the leader to be named", func() bool {
		view, _ := follower.View()
		return view.Leader != nil && view.Leader.Place == "leader"
	})

	before := c.Writes("configmaps")
	leader.Drop(follower.id)
	c.Until("the drop and the return", func() bool { return c.Writes("configmaps") >= before+2 })
	c.awaitOthers(leader, "follower")
}
