package apply

import (
	"context"
	"net/url"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/fetch"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Call makes the request of a call step, and returns the reply. Unlike the
// other methods, it may run on many goroutines at once.
func (a *Applier) Call(ctx context.Context, intent decide.Intent) (any, error) {
	call := intent.Call
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	switch {
	case call.Options.URL != nil:
		return a.callURL(ctx, call)
	case call.Body == nil:
		return getSubresource(ctx, intent.Target, call.Options.Subresource)
	}
	return a.post(ctx, intent.Target, call.Options.Subresource, runtime.DeepCopyJSON(call.Body))
}

func (a *Applier) callURL(ctx context.Context, call *decide.Request) (any, error) {
	request := fetch.Request{Method: call.Options.Method, URL: call.URL, Headers: call.Headers, Allow: call.Options.Allow, Timeout: call.Timeout}
	if call.Body != nil {
		var err error
		if request.Body, err = object.Encode(call.Body); err != nil {
			return nil, err
		}
	}
	do := a.Fetch
	if do == nil {
		do = fetch.Do
	}
	reply, err := do(ctx, request)
	return parseReply(reply), err
}

func getSubresource(ctx context.Context, t cluster.Target, subresource string) (any, error) {
	reply, err := t.In.Get(ctx, path.Join(objectPath(t), subresource))
	if err != nil {
		first, _, _ := strings.Cut(subresource, "/")
		return nil, describe("get "+subresource+" of", t, err, first, "get")
	}
	return parseReply(reply), nil
}

// post merge-patches a body into scale, and posts it to any other subresource.
func (a *Applier) post(ctx context.Context, t cluster.Target, subresource string, body map[string]any) (any, error) {
	first, _, _ := strings.Cut(subresource, "/")
	verb := "create"
	if first == "scale" {
		verb = "patch"
	}
	if err := a.Permit(verb); err != nil {
		return nil, err
	}
	reply, err := a.sendBody(ctx, t, subresource, body)
	if err != nil {
		return nil, describe("call "+subresource+" of", t, err, first, verb)
	}
	return object.New(reply).Object, nil
}

func (a *Applier) sendBody(ctx context.Context, t cluster.Target, subresource string, body map[string]any) (*unstructured.Unstructured, error) {
	if subresource == "scale" {
		patch, err := object.Encode(body)
		if err != nil {
			return nil, err
		}
		return a.client(t).Patch(ctx, t.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.Manager}, subresource)
	}
	if subresource == "token" {
		body["apiVersion"] = "authentication.k8s.io/v1"
		body["kind"] = "TokenRequest"
	}
	object.Set(body, t.Name, "metadata", "name")
	return a.client(t).Create(ctx, &unstructured.Unstructured{Object: body}, metav1.CreateOptions{FieldManager: object.Manager}, subresource)
}

// objectPath returns the URL path of an object. Its name and namespace are escaped, as they come from objects.
func objectPath(t cluster.Target) string {
	parts := []string{"/apis", t.Resource.APIVersion()}
	if t.Resource.Group == "" {
		parts[0] = "/api"
	}
	if t.Namespace != "" {
		parts = append(parts, "namespaces", url.PathEscape(t.Namespace))
	}
	return path.Join(append(parts, t.Resource.Resource, url.PathEscape(t.Name))...)
}

func parseReply(reply []byte) any {
	var parsed any
	if err := utiljson.Unmarshal(reply, &parsed); err != nil {
		return string(reply)
	}
	return parsed
}
