// Package dpu tests what a story cannot set up: caches that lag, writes that lose a race, and real servers' tokens.
package dpu

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

var (
	requests = schema.GroupVersionResource{Group: "svc.dpu.nvidia.com", Version: "v1alpha1", Resource: "dpuservicecredentialrequests"}
	secrets  = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	accounts = schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}
)

const (
	sampleRequest = "../../../examples/samples/dpu/4-credentials.yaml"
	renewalPeriod = 48 * time.Minute // of the sample's one-hour token
)

func TestStaleCachesMintNoSecondToken(t *testing.T) {
	s := start(t)
	s.apply(sampleRequest)
	s.wantTokens(1)
	before := s.kubeconfig()

	// The renewal's own writes reach no cache, and then an edit of the account brings another pass.
	releaseRequests, releaseSecrets := s.host.Hold(requests), s.host.Hold(secrets)
	s.must(s.Advance(renewalPeriod))
	s.edit(accounts, "flows", `{"automountServiceAccountToken": true}`)
	if s.get(accounts, "flows")["automountServiceAccountToken"] != false {
		t.Fatal("no pass has undone the edit")
	}
	releaseSecrets()
	s.must(s.Settle())
	releaseRequests()

	s.wantTokens(1)
	if s.kubeconfig() == before {
		t.Error("the Secret still has the first token")
	}
}

func TestAConflictingStatusWriteMintsNoSecondToken(t *testing.T) {
	s := start(t)
	var edits atomic.Int32
	s.host.Intercept(func(r engine.Request) error {
		if r.Subresource != "token" {
			return nil
		}
		// The request changes between the token and the status that records it.
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {"edit": "%d"}}}`, edits.Add(1))
		_, err := s.host.Client("user").Resource(requests).Namespace("fabric").
			Patch(t.Context(), "flows", types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	s.apply(sampleRequest)
	s.wantTokens(1)
	s.wantIssuedAt("2030-01-01T00:00:00Z")

	s.must(s.Advance(renewalPeriod))
	s.wantTokens(1)
	s.wantIssuedAt("2030-01-01T00:48:00Z")
}

func TestARenewalReachesTheSecretAfterRefusedWrites(t *testing.T) {
	s := start(t)
	s.apply(sampleRequest)
	s.wantTokens(1)
	before := s.kubeconfig()

	s.host.Intercept(func(r engine.Request) error {
		if r.Resource == "secrets" && r.Verb == "apply" {
			return apierrors.NewInternalError(errors.New("the disk is full"))
		}
		return nil
	})
	s.must(s.Advance(renewalPeriod + time.Minute))
	if s.kubeconfig() != before {
		t.Fatal("a refused write changed the Secret")
	}
	s.host.Intercept(nil)
	s.must(s.Advance(10 * time.Minute))

	s.wantTokens(1)
	if s.kubeconfig() == before {
		t.Error("the Secret still has the first token")
	}
}

// The simulator's own tokens say nothing, so each case puts one in the Secret that reads like a real server's.
func TestATokenIsReplacedWhenItsClaimsShowThatItHasDied(t *testing.T) {
	start2030 := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		otherAccount bool
		expiry       time.Time
		wantTokens   int
	}{
		"it is alive":              {expiry: start2030.Add(time.Hour), wantTokens: 0},
		"it is a former account's": {expiry: start2030.Add(time.Hour), otherAccount: true, wantTokens: 1},
		"it has expired":           {expiry: start2030.Add(-time.Hour), wantTokens: 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.apply(sampleRequest)
			s.wantTokens(1)

			uid, _, _ := unstructured.NestedString(s.get(accounts, "flows"), "metadata", "uid")
			if c.otherAccount {
				uid = "former-uid"
			}
			// The tildes and question marks give - and _ in base64 for URLs.
			claims := fmt.Appendf(nil, `{"sub": "~~~???", "exp": %d, "kubernetes.io": {"serviceaccount": {"uid": %q}}}`, c.expiry.Unix(), uid)
			kubeconfig := fmt.Sprintf("users: [{user: {token: header.%s.signature}}]", base64.RawURLEncoding.EncodeToString(claims))
			s.edit(secrets, "flows-kubeconfig", fmt.Sprintf(`{"stringData": {"kubeconfig": %q}}`, kubeconfig))
			s.wantTokens(c.wantTokens)
		})
	}
}

type simulation struct {
	*engine.Simulation
	t    *testing.T
	host *engine.SimulatedCluster
}

func start(t *testing.T) *simulation {
	s := &simulation{Simulation: engine.NewSimulation(engine.SimulationOptions{}), t: t}
	t.Cleanup(s.Close)
	s.host = s.Cluster("")
	s.apply("stand-in-crds.yaml")
	inPod := rules.Options{Server: "https://host.example.com", CACert: "host-ca"}
	bundle, err := rules.Read("../../../rules/bundles/dpu")[0].Load(inPod)
	s.must(err)
	s.must(s.Load(bundle))
	return s
}

func (s *simulation) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *simulation) apply(file string) {
	s.t.Helper()
	text, err := os.ReadFile(file)
	s.must(err)
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		obj := new(unstructured.Unstructured)
		s.must(yaml.Unmarshal([]byte(document), obj))
		_, _, err := s.host.Apply(obj, engine.ApplyOptions{})
		s.must(err)
	}
}

func (s *simulation) get(resource schema.GroupVersionResource, name string) map[string]any {
	s.t.Helper()
	obj, err := s.host.Client("user").Resource(resource).Namespace("fabric").Get(s.t.Context(), name, metav1.GetOptions{})
	s.must(err)
	return obj.Object
}

// edit merge-patches an object as a user would, and settles.
func (s *simulation) edit(resource schema.GroupVersionResource, name, patch string) {
	s.t.Helper()
	_, err := s.host.Client("user").Resource(resource).Namespace("fabric").
		Patch(s.t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	s.must(err)
	s.must(s.Settle())
}

func (s *simulation) kubeconfig() string {
	s.t.Helper()
	text, _, _ := unstructured.NestedString(s.get(secrets, "flows-kubeconfig"), "data", "kubeconfig")
	if text == "" {
		s.t.Fatal("the Secret has no kubeconfig")
	}
	return text
}

// wantTokens settles, and counts the tokens minted since the last call.
func (s *simulation) wantTokens(want int) {
	s.t.Helper()
	s.must(s.Settle())
	writes := s.Writes()
	minted := slices.DeleteFunc(slices.Clone(writes), func(r engine.Request) bool { return r.Subresource != "token" })
	if len(minted) != want {
		s.t.Errorf("%d tokens were minted, want %d; the writes were %v", len(minted), want, writes)
	}
}

func (s *simulation) wantIssuedAt(want string) {
	s.t.Helper()
	if got, _, _ := unstructured.NestedString(s.get(requests, "flows"), "status", "issuedAt"); got != want {
		s.t.Errorf("status.issuedAt is %q, want %q", got, want)
	}
}
