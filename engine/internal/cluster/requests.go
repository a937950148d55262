package cluster

import (
	"context"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
)

// The dynamic client has no options for what this file does, so they travel in a request's context.

type (
	metadataOnlyKey struct{}
	redactorKey     struct{}
)

// MetadataOnly asks the server to leave all but their metadata out of the objects of a list or a watch.
// They then have the kind PartialObjectMetadata. A server may ignore it.
func MetadataOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, metadataOnlyKey{}, true)
}

// metadataNegotiator sets the header that MetadataOnly stands for.
type metadataNegotiator struct{ next http.RoundTripper }

func (t metadataNegotiator) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Context().Value(metadataOnlyKey{}) == nil {
		return t.next.RoundTrip(req)
	}
	kind := "PartialObjectMetadataList"
	if req.URL.Query().Has("watch") {
		kind = "PartialObjectMetadata"
	}
	req = req.Clone(req.Context())
	req.Header.Set("Accept", "application/json;as="+kind+";g=meta.k8s.io;v=v1,application/json")
	return t.next.RoundTrip(req)
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (t metadataNegotiator) WrappedRoundTripper() http.RoundTripper { return t.next }

// WithRedactor has the server's warnings about a request pass through redact before
// they are logged, since they may quote what was sent. Its calls are serialized. It may be nil.
func WithRedactor(ctx context.Context, redact func(string) string) context.Context {
	if redact == nil {
		return ctx
	}
	return context.WithValue(ctx, redactorKey{}, redact)
}

// maxWarnings bounds the memory of warnings, whose text may name an object.
const maxWarnings = 1000

// warnings logs each of the API server's warnings once.
type warnings struct {
	seen sets.Set[string] // guarded by warningsMu
}

// warningsMu is one for all clusters, since one pass may call several at once.
var warningsMu sync.Mutex

func (w *warnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	warningsMu.Lock()
	defer warningsMu.Unlock()
	if redact, ok := ctx.Value(redactorKey{}).(func(string) string); ok {
		text = redact(text)
	}
	if text == "" || w.seen.Has(text) {
		return
	}
	if w.seen.Len() == maxWarnings {
		w.seen.Clear()
	}
	w.seen.Insert(text)
	klog.FromContext(ctx).Info("the API server sent a warning", "warning", text)
}
