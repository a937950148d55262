//go:build kubelet

package kubelet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// The API server keeps its connections to a webhook, so requests in a row would all reach one pod.
	burstSize  = 20
	burstPause = 400 * time.Millisecond
	// idleTimeout is more than the time after which the API server drops those connections.
	idleTimeout = 100 * time.Second
)

var tickets = schema.GroupVersionResource{Group: "install.operon.dev", Version: "v1", Resource: "tickets"}

// errNotMutated is the outcome of a request that was allowed, and that no webhook saw.
var errNotMutated = errors.New("allowed without the mutation")

// request sends a valid Ticket, as a dry run. It does not retry.
func (c cluster) request(ctx context.Context) error {
	ticket := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": tickets.GroupVersion().String(),
		"kind":       "Ticket",
		"metadata":   map[string]any{"name": "burst"},
		"spec":       map[string]any{},
	}}
	reply, err := c.plane.Dynamic.Resource(tickets).Namespace(workspace).Create(ctx, ticket, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return err
	}
	if admitted, _, _ := unstructured.NestedBool(reply.Object, "spec", "admitted"); !admitted {
		return errNotMutated
	}
	return nil
}

func (c cluster) burst(ctx context.Context) []error {
	outcomes := make([]error, burstSize)
	var requests sync.WaitGroup
	for i := range outcomes {
		requests.Go(func() { outcomes[i] = c.request(ctx) })
	}
	requests.Wait()
	return outcomes
}

// underBursts sends requests for as long as change runs, and fails the test if any has an outcome but success and the tolerated ones.
func (c cluster) underBursts(t *testing.T, change func(), tolerated ...error) {
	t.Helper()
	stop := make(chan struct{})
	result := make(chan []error)
	go func() {
		var outcomes []error
		for {
			outcomes = append(outcomes, c.burst(t.Context())...)
			select {
			case <-stop:
				result <- outcomes
				return
			case <-time.After(burstPause):
			}
		}
	}()
	defer func() {
		close(stop)
		report(t, <-result, tolerated)
	}()
	change()
}

func report(t *testing.T, outcomes, tolerated []error) {
	t.Helper()
	var failures []error
	for _, err := range outcomes {
		if err != nil && !slices.Contains(tolerated, err) {
			failures = append(failures, err)
		}
	}
	t.Logf("%d of %d requests failed", len(failures), len(outcomes))
	if len(failures) > 0 {
		t.Errorf("the first got: %v\nthe last got: %v", failures[0], failures[len(failures)-1])
	}
}
