package convert

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"go.uber.org/zap"
	registration "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/operon-dev/operon/engine/internal/named"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

const (
	fieldManager   = "operon-webhook"
	requestTimeout = 30 * time.Second
	// The pause after a write doubles from the first to the longest while writes follow one another.
	firstPause   = 250 * time.Millisecond
	longestPause = time.Minute
)

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Permissions returns the rules of a ClusterRole that a Server needs for a bundle.
func Permissions(b *rules.Bundle) []rbacv1.PolicyRule {
	if len(b.Conversions) == 0 {
		return nil
	}
	rule := rbacv1.PolicyRule{
		APIGroups: []string{definitions.Group},
		Resources: []string{definitions.Resource},
		Verbs:     []string{"get", "list", "patch", "watch"},
	}
	for _, c := range b.Conversions {
		rule.ResourceNames = append(rule.ResourceNames, c.Name)
	}
	return []rbacv1.PolicyRule{rule}
}

// A registrar keeps one CRD pointed at the Server. One goroutine owns it.
type registrar struct {
	server *Server
	crd    named.Object
	edited chan struct{} // holds a token once the CRD has changed
}

func newRegistrar(s *Server, crd string) *registrar {
	return &registrar{
		server: s,
		crd:    named.Object{Client: s.listener.Options().Client, Resource: definitions, Name: crd},
		edited: make(chan struct{}, 1),
	}
}

func (r *registrar) run(ctx context.Context) {
	r.crd.Follow(ctx, func(string) {
		select {
		case r.edited <- struct{}{}:
		default:
		}
	})
	clock := r.server.listener.Options().Clock
	log := r.server.log.With(zap.String("crd", r.crd.Name))
	pause := firstPause
	var lastTry time.Time
	for ctx.Err() == nil {
		endpoint, renewed, err := r.server.listener.Endpoint()
		if err != nil {
			r.server.report(r.crd.Name, err)
			r.await(ctx, renewed)
			continue
		}
		wrote, err := r.point(ctx, endpoint.ClientConfig(Path(r.crd.Name)))
		r.server.report(r.crd.Name, err)
		if !wrote && err == nil {
			r.await(ctx, renewed)
			continue
		}

		// Two installations that both convert the CRD must not spin, and neither must a write that is refused.
		if clock.Since(lastTry) > 2*longestPause {
			pause = firstPause
		}
		lastTry = clock.Now()
		switch {
		case ctx.Err() != nil, apierrors.IsConflict(err):
		case err != nil:
			log.Error("cannot point the CRD's conversion at operon", zap.Error(err))
		case pause == longestPause:
			log.Warn("something keeps changing the CRD's conversion; stop it, or turn the Conversion off here")
		default:
			log.Info("the CRD converts through operon")
		}
		select {
		case <-clock.After(pause):
		case <-ctx.Done():
		}
		pause = min(2*pause, longestPause)
	}
}

// await returns when the certificate or the CRD has changed.
func (r *registrar) await(ctx context.Context, renewed <-chan struct{}) {
	select {
	case <-renewed:
	case <-r.edited:
	case <-ctx.Done():
	}
}

// point makes the CRD convert through config, if the CRD is installed.
func (r *registrar) point(ctx context.Context, config registration.WebhookClientConfig) (wrote bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client := r.crd.Client.Resource(definitions)
	live, err := client.Get(ctx, r.crd.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	wanted, err := Pointed(live.Object, config)
	if err != nil {
		return false, err
	}
	if reflect.DeepEqual(wanted, live.Object) {
		return false, nil
	}

	// A merge patch could not drop the former webhook's URL or Service without naming it.
	operations := []map[string]any{
		{"op": "add", "path": "/metadata/resourceVersion", "value": live.GetResourceVersion()},
		{"op": "add", "path": "/spec/conversion", "value": stanza(config)},
	}
	if versions := object.At(wanted, "spec", "versions"); !reflect.DeepEqual(versions, object.At(live.Object, "spec", "versions")) {
		operations = append(operations, map[string]any{"op": "add", "path": "/spec/versions", "value": versions})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return false, err
	}
	if _, err := client.Patch(ctx, r.crd.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager}); err != nil {
		return false, fmt.Errorf("patch it: %w", err)
	}
	return true, nil
}

// Pointed returns a copy of a CRD that converts through config.
func Pointed(crd map[string]any, config registration.WebhookClientConfig) (map[string]any, error) {
	pointed := runtime.DeepCopyJSON(crd)
	object.Set(pointed, stanza(config), "spec", "conversion")
	return pointed, rules.ApplyWhenConverted(pointed)
}

// stanza returns the spec.conversion of a CRD that converts through config, as the API server stores it.
func stanza(config registration.WebhookClientConfig) map[string]any {
	client := map[string]any{}
	if len(config.CABundle) > 0 {
		client["caBundle"] = base64.StdEncoding.EncodeToString(config.CABundle)
	}
	if config.URL != nil {
		client["url"] = *config.URL
	}
	if s := config.Service; s != nil {
		client["service"] = map[string]any{"namespace": s.Namespace, "name": s.Name, "path": *s.Path, "port": int64(*s.Port)}
	}
	return map[string]any{
		"strategy": "Webhook",
		"webhook":  map[string]any{"conversionReviewVersions": []any{"v1"}, "clientConfig": client},
	}
}
