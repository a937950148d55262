package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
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
	lists := map[schema.GroupVersionResource]string{{Version: "v1", Resource: "secrets"}: "SecretList"}
	for _, k := range kinds {
		lists[k.resource] = k.name + "List"
	}
	c := &cluster{Cluster: namedtest.New(t, lists), t: t}
	c.PrependReactor("patch", "configmaps", func(a clienttesting.Action) (bool, runtime.Object, error) {
		obj := &unstructured.Unstructured{}
		if err := obj.UnmarshalJSON(a.(clienttesting.PatchAction).GetPatch()); err != nil {
			return true, nil, err
		}
		return true, obj, c.admit(obj)
	})
	return c
}

func (c *cluster) object(resource schema.GroupVersionResource, name string) *unstructured.Unstructured {
	return c.Object(resource, "", name)
}

// entries are those of a bundle's configuration, the probe's last.
func (c *cluster) entries(k kind, bundle string) []entry {
	var config configuration
	if obj := c.object(k.resource, "operon-"+bundle); obj != nil {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &config); err != nil {
			c.t.Error(err)
		}
	}
	return config.Webhooks
}

func (c *cluster) admit(probe *unstructured.Unstructured) error {
	for _, k := range kinds {
		entries := c.entries(k, probe.GetLabels()[probeLabel])
		if len(entries) == 0 || c.deaf.Load() {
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
	reply, err := client.Post(*e.ClientConfig.URL, "application/json", bytes.NewReader(reviewOf(object)))
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	var review admissionv1.AdmissionReview
	err = json.NewDecoder(reply.Body).Decode(&review)
	return review.Response, err
}

func reviewOf(object []byte) []byte {
	return fmt.Appendf(nil, `{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"u1","object":%s}}`, object)
}

type replica struct {
	*Server
	stop func()
}

// start runs a Server that has the bundle "web".
func (c *cluster) start(o Options, hooks ...Hook) replica {
	o.Client, o.Clock = c.FakeDynamicClient, c.Clock
	s := New(o)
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
		Review: func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
			return &admissionv1.AdmissionResponse{Allowed: true}
		},
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
