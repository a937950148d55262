package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clienttesting "k8s.io/client-go/testing"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
)

// A cluster is as much of an API server as a Server needs: it keeps
// resourceVersions, and sends a probe through the registered webhooks.
type cluster struct {
	*namedtest.Cluster
	t    *testing.T
	deaf atomic.Bool // configurations are stored, but not acted on
}

func newCluster(t *testing.T) *cluster {
	lists := map[schema.GroupVersionResource]string{{Version: "v1", Resource: "secrets"}: "SecretList", configMaps: "ConfigMapList"}
	for _, k := range kinds {
		lists[k.resource] = k.name + "List"
	}
	c := &cluster{Cluster: namedtest.New(t, lists), t: t}
	c.PrependReactor("patch", "configmaps", func(a clienttesting.Action) (bool, runtime.Object, error) {
		obj := &unstructured.Unstructured{}
		if err := obj.UnmarshalJSON(a.(clienttesting.PatchAction).GetPatch()); err != nil {
			return true, nil, err
		}
		if obj.GetLabels()[probeLabel] == "" {
			return false, nil, nil
		}
		return true, obj, c.admit(obj)
	})
	return c
}

// entries are those of a bundle's configuration, the probe's last.
func (c *cluster) entries(k kind, bundle string) []entry {
	var config configuration
	if obj := c.Object(k.resource, "", "operon-"+bundle); obj != nil {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &config); err != nil {
			c.t.Error(err)
		}
	}
	return config.Webhooks
}

func (c *cluster) admit(probe *unstructured.Unstructured) error {
	for _, k := range kinds {
		entries := c.entries(k, probe.GetLabels()[probeLabel])
		if !slices.ContainsFunc(entries, isProbe) || c.deaf.Load() {
			continue
		}
		text, _ := probe.MarshalJSON()
		response, err := c.call(entries[len(entries)-1], text)
		if err != nil {
			return err
		}
		if !response.Allowed {
			return &apierrors.StatusError{ErrStatus: *response.Result}
		}
		patch, err := jsonpatch.DecodePatch(response.Patch)
		if err == nil {
			text, err = patch.Apply(text)
		}
		if err := errors.Join(err, probe.UnmarshalJSON(text)); err != nil {
			return err
		}
	}
	return nil
}

// call sends an object to an entry's URL, trusting only the entry's caBundle.
func (c *cluster) call(e entry, object []byte) (*admissionv1.AdmissionResponse, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(e.ClientConfig.CABundle)
	client := http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, Time: c.Clock.Now}, DisableKeepAlives: true,
	}}
	if e.ClientConfig.URL == nil {
		return nil, errors.New("no endpoints available for the Service")
	}
	reply, err := client.Post(*e.ClientConfig.URL, "application/json", bytes.NewReader(reviewOf(object)))
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(reply.Body)
		return nil, fmt.Errorf("%s: %s", reply.Status, text)
	}
	var review admissionv1.AdmissionReview
	err = json.NewDecoder(reply.Body).Decode(&review)
	return review.Response, err
}

const pod = `{"metadata":{"name":"a"}}`

// wantAnswer checks that an entry refuses a Pod with a message, or for "" lets it pass.
func (c *cluster) wantAnswer(e entry, refusal string) {
	c.t.Helper()
	response, err := c.call(e, []byte(pod))
	if err != nil || response.Allowed != (refusal == "") || (!response.Allowed && response.Result.Message != refusal) {
		c.t.Errorf("%s answers %v, %v; want the refusal %q", e.Name, response, err, refusal)
	}
}

// hooks returns the ids of those that are registered for the bundle "web".
func (c *cluster) hooks() (ids []string) {
	for _, k := range kinds {
		for _, e := range c.entries(k, "web") {
			if r, isHook := parseRoute(pathOf(e)); isHook {
				ids = append(ids, r.id())
			}
		}
	}
	return ids
}

func reviewOf(object []byte) []byte {
	return fmt.Appendf(nil, `{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"u1","operation":"CREATE",`+
		`"resource":{"version":"v1","resource":"pods"},"namespace":"shop","object":%s}}`, object)
}

type replica struct {
	*Server
	stop func()
}

func always() bool { return true }

// start runs the only replica, which has the bundle "web".
func (c *cluster) start(o Options, hooks ...Hook) replica {
	return c.run(o, func(s *Server) { s.Lead(always) }, hooks)
}

// join runs one of several replicas, which does not lead yet.
func (c *cluster) join(o Options, hooks ...Hook) replica {
	r := c.run(o, func(s *Server) { s.Join("127.0.0.1") }, hooks)
	c.Until("the replica to join", func() bool {
		_, err := r.view()
		return err == nil
	})
	return r
}

// at returns an entry as if the API server's connection led to this replica.
func (r replica) at(e entry) entry {
	endpoint, _, _ := r.listener.Endpoint()
	e.ClientConfig.URL = new(fmt.Sprintf("https://127.0.0.1:%d%s", endpoint.Port, pathOf(e)))
	return e
}

func (c *cluster) run(o Options, prepare func(*Server), hooks []Hook) replica {
	o.Client = c.FakeDynamicClient
	o.Clock = c.Clock
	s := New(o)
	prepare(s)
	s.Set("web", hooks)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			c.t.Errorf("Run: %v", err)
		}
	})
	c.t.Cleanup(stop)
	return replica{s, stop}
}

func (c *cluster) ready(r replica) replica {
	c.t.Helper()
	c.Until("readiness", func() bool { return r.Ready() == nil })
	return r
}

func allow(name string, mutates bool) Hook {
	return Hook{
		Name: name, Mutating: mutates,
		Rules: []registration.RuleWithOperations{{
			Operations: []registration.OperationType{registration.Create, registration.Update},
			Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
		}},
		Review: func(context.Context, *Request) Verdict { return Verdict{} },
	}
}

// refuse returns a validating hook that refuses with its own name.
func refuse(name string) Hook {
	h := allow(name, false)
	h.Review = func(context.Context, *Request) Verdict { return Refuse(http.StatusForbidden, "", name) }
	return h
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
