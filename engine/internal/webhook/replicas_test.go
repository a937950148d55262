package webhook

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	certutil "k8s.io/client-go/util/cert"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
)

// decidedBy returns a hook that only the leader answers, by refusing with the replica's name.
func decidedBy(name string) Hook {
	h := allow("serial", false)
	h.Review = func(_ context.Context, r *Request) Verdict {
		if !r.MayDecide(r.Object["begun"] != nil) {
			return Verdict{ForLeader: true}
		}
		return Refuse(http.StatusForbidden, "", name)
	}
	return h
}

func anyPort(t *testing.T) string { return strings.TrimPrefix(namedtest.FreeURL(t), "https://") }

// pair runs a leader, which listens at the URL, and a follower.
func (c *cluster) pair(ofLeader, ofFollower Hook) (leader, follower replica) {
	url := namedtest.FreeURL(c.t)
	leader = c.join(Options{URL: url}, ofLeader)
	follower = c.join(Options{URL: url, Addr: anyPort(c.t)}, ofFollower)
	leader.Lead(always)
	return c.ready(leader), c.ready(follower)
}

func (c *cluster) store(k kind, entries []entry) {
	config := &configuration{Webhooks: entries}
	config.APIVersion = k.resource.GroupVersion().String()
	config.Kind = k.name
	config.Name = "operon-web"
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(config)
	must(c.t, err)
	obj := &unstructured.Unstructured{Object: tree}
	c.Stamp(obj)
	must(c.t, c.Tracker().Update(k.resource, obj, ""))
}

func TestANewHookWaitsForEveryReplica(t *testing.T) {
	c := newCluster(t)
	leader, follower := c.pair(refuse("old"), refuse("old"))
	var filled atomic.Bool
	added := refuse("new")
	isRegistered := func() bool { return slices.Contains(c.hooks(), "validate/new") }

	leader.Set("web", []Hook{refuse("old"), added})
	c.Pass(replicaPatience / 3)
	added.Filling = func() bool { return !filled.Load() }
	follower.Set("web", []Hook{refuse("old"), added})
	c.Pass(replicaPatience / 3)
	if isRegistered() {
		t.Fatal("the hook is registered before the follower can answer it")
	}
	filled.Store(true)
	c.Until("the new hook", isRegistered)
	c.wantAnswer(follower.at(c.entries(validating, "web")[1]), "new")
}

func TestAReplicaThatStaysBehindHoldsNothingUpAndPassesOn(t *testing.T) {
	c := newCluster(t)
	leader, follower := c.pair(refuse("old"), refuse("old"))
	slow := refuse("new")
	slow.Filling = always
	slow.Review = nil
	follower.Set("web", []Hook{slow})
	leader.Set("web", []Hook{refuse("new")})
	c.Until("the new hook", func() bool { return slices.Contains(c.hooks(), "validate/new") })
	c.wantAnswer(follower.at(c.entries(validating, "web")[0]), "new")
}

func TestTheLeaderDecidesAndHandsOverOnlyWhenSettled(t *testing.T) {
	c := newCluster(t)
	var settled atomic.Bool
	ofLeader := decidedBy("first")
	ofLeader.Unsettled = func(age time.Duration) bool { return age == 0 && !settled.Load() }
	leader, follower := c.pair(ofLeader, decidedBy("second"))
	e := c.entries(validating, "web")[0]
	c.wantAnswer(follower.at(e), "first")

	var drained atomic.Bool
	go func() {
		leader.Drain(t.Context())
		drained.Store(true)
	}()
	c.Until("the leader to resign", func() bool { return !leader.mayDecide(false) })
	if response, err := c.call(follower.at(e), []byte(`{"begun":true}`)); err != nil || response.Result.Message != "first" {
		t.Errorf("a request that the leader has begun on gives %v, %v; want that leader's answer", response, err)
	}
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		c.wantAnswer(follower.at(e), "second")
	}()
	c.Pass(time.Second)
	if drained.Load() {
		t.Error("the leader hands over while a write may be on its way")
	}
	settled.Store(true)
	c.Until("the handover", drained.Load)
	leader.stop()
	follower.Lead(always)
	<-answered

	follower.stop()
	if left := c.Object(configMaps, "operon-system", "operon-replicas"); left != nil {
		t.Errorf("after the last replica has stopped, the roster is %v", left)
	}
}

func TestWithoutALeaderTheFailurePolicyDecides(t *testing.T) {
	open := allow("open", false)
	open.FailOpen = true
	if verdict := leaderless([]Hook{open}); verdict.Refusal != nil || len(verdict.Warnings) != 1 {
		t.Errorf("a hook that fails open gives %+v, want a warning", verdict)
	}
	if verdict := leaderless([]Hook{open, allow("closed", false)}); verdict.Refusal == nil || verdict.Refusal.Details.RetryAfterSeconds == 0 {
		t.Errorf("a hook that fails closed gives %+v, want a refusal that asks for another try", verdict)
	}
}

func TestAReplicaThatJoinsEndsTheTokens(t *testing.T) {
	c := newCluster(t)
	leader, _ := c.pair(refuse("check"), refuse("check"))
	c.Pass(2 * tokenRest)
	old := pathOf(c.entries(validating, "web")[0])
	began := c.Clock.Now()
	c.join(Options{URL: leader.options.URL, Addr: anyPort(t)}, refuse("check"))
	c.Until("a new token", func() bool { return pathOf(c.entries(validating, "web")[0]) != old })
	if took := c.Clock.Since(began); took >= tokenLife/2 {
		t.Errorf("the token lasted for %s", took)
	}
}

func TestBehindAServiceTheLeaderIsReadyFirst(t *testing.T) {
	c := newCluster(t) // in which no call through a Service arrives
	leader := c.join(Options{Addr: anyPort(t)}, refuse("check"))
	follower := c.join(Options{Addr: anyPort(t)}, refuse("check"))
	leader.Lead(always)
	c.ready(leader)
	c.Until("a probe", func() bool { return len(c.entries(mutating, "web")) > 0 })
	c.Pass(time.Minute)
	if err := follower.Ready(); err == nil || len(c.hooks()) > 0 {
		t.Errorf("with the Service unreachable, the follower is ready (%v) or %q are registered", err, c.hooks())
	}
}

func TestBehindAServiceAFollowerWaitsOnlyForBundlesThatTheLeaderHas(t *testing.T) {
	c := newCluster(t)
	slow := refuse("check")
	slow.Filling = always
	leader := c.join(Options{Addr: anyPort(t)}, slow)
	leader.Lead(always)
	c.ready(leader)
	follower := c.join(Options{Addr: anyPort(t)}, refuse("check"))
	follower.Set("added", []Hook{refuse("check")})
	c.Until("the follower to wait for web alone", func() bool {
		view, _ := follower.view()
		awaited := fmt.Sprint(follower.Ready())
		return view.Leader != nil && strings.Contains(awaited, `"web"`) && !strings.Contains(awaited, `"added"`)
	})
	follower.Set("web", nil)
	c.ready(follower)
}

func TestAnUpgradeThatBringsAnAdmissionDoesNotWaitForTheEarlierLeader(t *testing.T) {
	c := newCluster(t)
	c.ready(c.join(Options{Addr: anyPort(t)}, refuse("check")))
	if got := c.hooks(); len(got) > 0 {
		t.Errorf("a replica that does not lead has registered %q", got)
	}
}

func TestConfigurationsWithoutTokensStayWhileTheirReleaseRuns(t *testing.T) {
	c := newCluster(t)
	url := namedtest.FreeURL(t)
	c.ready(c.start(Options{URL: url}, decidedBy("none"))).stop()
	earlier := c.entries(validating, "web")
	earlier[0] = withURL(earlier[0], url+"/hooks/web/validate/serial")
	c.store(validating, earlier)

	r := c.ready(c.join(Options{URL: url}, decidedBy("alone")))
	c.wantAnswer(earlier[0], "alone")

	// The earlier release restores what is changed. Time stands still while it has yet to.
	r.Lead(always)
	for range 3 {
		c.Until("a look for the earlier release", func() bool { return digest(c.entries(validating, "web")) != digest(earlier) })
		if got := pathOf(c.entries(validating, "web")[0]); got != pathOf(earlier[0]) {
			t.Fatalf("the path is %s while the earlier release runs", got)
		}
		c.store(validating, earlier)
	}
	c.Until("a token", func() bool { return pathOf(c.entries(validating, "web")[0]) != pathOf(earlier[0]) })
	c.wantAnswer(c.entries(validating, "web")[0], "alone")
	c.Pass(2 * pathGrace)
	c.wantForbidden("the path without a token", earlier[0])
}

// mountCertificate returns a folder whose ca.crt has two certificates, the server's own and its CA's.
func mountCertificate(t *testing.T) string {
	chain, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	dir := t.TempDir()
	for name, data := range map[string][]byte{"tls.crt": chain, "tls.key": key, "ca.crt": chain} {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return dir
}

func TestEveryReplicasAuthorityIsTrusted(t *testing.T) {
	c := newCluster(t)
	url := namedtest.FreeURL(t)
	leader := c.join(Options{URL: url, CertDir: mountCertificate(t)}, refuse("check"))
	leader.Lead(always)
	c.ready(leader)
	follower := c.join(Options{URL: url, Addr: anyPort(t), CertDir: mountCertificate(t)}, refuse("check"))
	c.Until("both CAs", func() bool { return len(certificates(c.entries(validating, "web")[0].ClientConfig.CABundle)) == 4 })
	e := c.entries(validating, "web")[0]
	c.wantAnswer(leader.at(e), "check")
	c.wantAnswer(follower.at(e), "check")
}
