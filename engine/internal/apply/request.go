package apply

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
)

func (a *Applier) client(t cluster.Target) dynamic.ResourceInterface {
	return a.Writer.Client(t.In).Resource(t.Resource.GroupVersionResource).Namespace(t.Namespace)
}

// write makes one write request, if it is permitted.
func (a *Applier) write(t cluster.Target, verb string, send func(context.Context) error) error {
	if err := a.Permit(verb); err != nil {
		return err
	}
	return a.Request(t.In, send)
}

// find reads the object of a name, with its managedFields. It returns nil if there is none.
func (a *Applier) find(t cluster.Target) (found *object.Object, err error) {
	err = a.Request(t.In, func(ctx context.Context) error {
		found, err = t.Fetch(ctx)
		return err
	})
	return found, err
}

// fetch reads an object again, provided that it is the same object still.
func (a *Applier) fetch(t cluster.Target, known *object.Object) (*object.Object, error) {
	fresh, err := a.find(t)
	if err != nil {
		return nil, err
	}
	if fresh == nil || fresh.GetUID() != known.GetUID() {
		return nil, fmt.Errorf("%s %w", t.Ref, decide.ErrStale)
	}
	return fresh, nil
}

// createPlainly makes one create that is no apply.
func (a *Applier) createPlainly(t cluster.Target, body map[string]any) (*object.Object, error) {
	options := metav1.CreateOptions{FieldManager: object.CreateManager, FieldValidation: metav1.FieldValidationStrict, DryRun: a.dryRun}
	reply, err := a.store(t, "create", func(ctx context.Context) (*unstructured.Unstructured, error) {
		return a.client(t).Create(ctx, &unstructured.Unstructured{Object: body}, options)
	})
	if err == nil {
		return reply, nil
	}
	// The server looks at quotas and ports before it looks whether the name is taken.
	if (apierrors.IsForbidden(err) || apierrors.IsInvalid(err)) && a.exists(t) {
		return nil, fmt.Errorf("%s %w", t.Ref, decide.ErrStale)
	}
	return nil, describe("create", t, err, "", "create")
}

// exists is false too if the server does not say.
func (a *Applier) exists(t cluster.Target) bool {
	found, err := a.find(t)
	return err == nil && found != nil
}

// apply makes one server-side apply.
func (a *Applier) apply(t cluster.Target, body map[string]any, manager string) (*object.Object, error) {
	text, err := object.Encode(body)
	if err != nil {
		return nil, fmt.Errorf("apply %s: %w", t.Ref, err)
	}
	// An apply refuses unknown fields anyway. Field validation would only have the
	// server parse the body a second time, for repeated keys, which a map cannot have.
	options := metav1.PatchOptions{FieldManager: cmp.Or(manager, object.Manager), Force: ptr.To(true), FieldValidation: metav1.FieldValidationIgnore}
	reply, err := a.send(t, "apply", types.ApplyPatchType, escapeForYAML(text), options)
	if err != nil {
		return nil, describe("apply", t, err, "", "create", "patch")
	}
	return reply, nil
}

// notYAML matches the characters that JSON may hold as they are, and that YAML refuses or takes for a line break.
var notYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// escapeForYAML makes JSON safe for the server, which reads the body of an apply as YAML.
func escapeForYAML(text []byte) []byte {
	if !slices.ContainsFunc(text, func(b byte) bool { return b >= 0x7f }) {
		return text
	}
	return notYAML.ReplaceAllFunc(text, func(match []byte) []byte {
		r, _ := utf8.DecodeRune(match)
		return fmt.Appendf(nil, `\u%04x`, r)
	})
}

// mergePatch changes an object, provided that it is still as it was read.
func (a *Applier) mergePatch(t cluster.Target, live *object.Object, patch map[string]any, manager string, subresource ...string) (*object.Object, error) {
	text, err := object.Encode(withVersion(patch, live.GetResourceVersion()))
	if err != nil {
		return nil, fmt.Errorf("patch %s: %w", t.Ref, err)
	}
	reply, err := a.send(t, "patch", types.MergePatchType, text, metav1.PatchOptions{FieldManager: cmp.Or(manager, object.Manager)}, subresource...)
	if err != nil {
		return nil, describe("patch", t, err, strings.Join(subresource, "/"), "patch")
	}
	return reply, nil
}

// send makes one patch request.
func (a *Applier) send(t cluster.Target, verb string, kind types.PatchType, body []byte, options metav1.PatchOptions, subresource ...string) (*object.Object, error) {
	options.DryRun = a.dryRun
	return a.store(t, verb, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return a.client(t).Patch(ctx, t.Name, kind, body, options, subresource...)
	})
}

// store makes one request that answers with the stored object, and shows that to later reads.
func (a *Applier) store(t cluster.Target, verb string, send func(context.Context) (*unstructured.Unstructured, error)) (*object.Object, error) {
	var stored *unstructured.Unstructured
	err := a.write(t, verb, func(ctx context.Context) (err error) {
		stored, err = send(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	reply := object.New(stored)
	if a.dryRun == nil {
		a.Pool.Wrote(t.In, t.Resource, reply)
	}
	return reply, nil
}

// withVersion returns a shallow copy of a body that holds only at one resourceVersion.
func withVersion(body map[string]any, version string) map[string]any {
	body = object.Detached(body)
	object.Set(body, version, "metadata", "resourceVersion")
	return body
}
