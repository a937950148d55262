package story

import (
	"errors"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/cmd/operon/internal/object"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// inVersion returns objects as the step's version shows them. Those of a kind that lacks it stay as they are.
func (p *player) inVersion(at *rules.Node, objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	if p.version == "" {
		return objects
	}
	shown := make([]*unstructured.Unstructured, len(objects))
	for i, obj := range objects {
		var err error
		shown[i], err = p.world.Shown(obj, p.version)
		p.fail(at, err)
	}
	return shown
}

// checkVersion reports a version that no kind has, which would otherwise change nothing.
func (p *player) checkVersion(n *rules.Node) {
	var served []string
	for _, kind := range p.world.Kinds() {
		if kind.Version == n.Text() {
			return
		}
		served = append(served, kind.Version)
	}
	p.errs.Addf(n.Pos, "no kind is served in the version %q%s", n.Text(), rules.Suggest(n.Text(), served))
}

// roundTrip checks that objects come back the same from every other version of their kind.
func (p *player) roundTrip(n *rules.Node) (found rules.Errors) {
	for _, item := range flatten(n) {
		for _, obj := range p.objects(item) {
			found = append(found, p.roundTripOf(item, obj.Unstructured)...)
		}
	}
	return found
}

func (p *player) roundTripOf(at *rules.Node, obj *unstructured.Unstructured) (found rules.Errors) {
	own, err := p.world.Kinds().Of(obj)
	if err != nil {
		return mismatch(at, "%w", err)
	}
	// A client's object has its schema's defaults before it is converted.
	obj, err = p.world.InVersion(obj, own.Version)
	if err != nil {
		return mismatch(at, "%w", err)
	}
	others := 0
	for _, kind := range p.world.Kinds() {
		if kind.GroupKind() != own.GroupKind() || kind.Version == own.Version {
			continue
		}
		others++
		back, err := p.world.InVersion(obj, kind.Version)
		if err == nil {
			back, err = p.world.InVersion(back, own.Version)
		}
		if err != nil {
			found = append(found, mismatch(at, "%w", err)...)
			continue
		}
		dropGainedAnnotations(back, obj)
		given, givenErr := object.YAML(obj.Object)
		got, gotErr := object.YAML(back.Object)
		if err := errors.Join(givenErr, gotErr); err != nil {
			return mismatch(at, "%w", err)
		}
		if given != got {
			found = append(found, mismatch(at, "%s comes back from %s changed\n%s", names.Of(obj), kind.Version, udiff.Unified("given", "back", given, got))...)
		}
	}
	if others == 0 {
		return mismatch(at, "%s is served in no other version; is its Conversion on?", own.Kind)
	}
	return found
}

// dropGainedAnnotations removes those in which a conversion keeps what a version cannot hold.
func dropGainedAnnotations(back, given *unstructured.Unstructured) {
	var kept map[string]string
	for key, value := range back.GetAnnotations() {
		if _, had := given.GetAnnotations()[key]; had {
			put(&kept, key, value)
		}
	}
	back.SetAnnotations(kept)
}
