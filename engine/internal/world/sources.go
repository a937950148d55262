package world

import (
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// pollPeriod is how often an object is fetched again if operon may get it but not watch it.
const pollPeriod = 30 * time.Second

func (w *World) sourceKeys(in *cluster.Cluster, s *rules.Source) []watch.Key {
	keys := w.keys(in, s.Selection)
	for i := range keys {
		keys[i].IgnoresStatus = s.WithoutStatus
	}
	return keys
}

// source returns a source as it is bound in a cluster. Other clusters are bound on first use.
func (r *Reads) source(s *rules.Source, ref object.Cluster) (source, error) {
	bound, known := r.binding.sources[s]
	if !known {
		return bound, fmt.Errorf("the when of an earlier source reads %s; move %[1]s above it", s.Name)
	}
	if bound.err != nil || bound.off {
		return bound, bound.err
	}
	in, err := r.Cluster(ref)
	if err != nil {
		return bound, err
	}
	if !ref.IsHost() {
		bound = source{keys: r.world.sourceKeys(in, s)}
		if isWatchedWhole(s) {
			bound.caches = r.holdAll(bound.keys)
		}
	}
	if len(bound.keys) == 0 && in.Catalog().Unknown(s.APIVersion) {
		r.WakeAt(r.now.Add(pollPeriod))
		return bound, r.notServed(s.Kind)
	}
	return bound, nil
}

// Served reports whether a source is on, and its API exists.
func (r *Reads) Served(s *rules.Source, in object.Cluster) (bool, error) {
	bound, err := r.source(s, in)
	if err != nil || !in.IsHost() {
		r.noteFleeting()
	}
	return len(bound.keys) > 0, err
}

// Find answers a lookup in a source, sorted by namespace and name.
func (r *Reads) Find(s *rules.Source, l plan.Lookup) (found []*object.Object, err error) {
	defer func() {
		// A Secret is read anew so that each evaluation learns to keep it out of its messages.
		if err != nil || !l.Cluster.IsHost() || !isWatchedWhole(s) || s.Covers("v1", "Secret") {
			r.noteFleeting()
		}
	}()
	bound, err := r.source(s, l.Cluster)
	if err == nil && len(bound.keys) == 0 {
		err = r.notServed(s.Kind)
	}
	if err != nil {
		return nil, err
	}
	for i, key := range bound.keys {
		l := l
		if !key.Resource.Namespaced {
			l.Namespace = ""
		} else if l.Name != "" && l.Namespace == "" {
			return nil, fmt.Errorf("%s lie in namespaces; write %[1]s.get(namespace, name)", s.Name)
		}
		if key.Namespace != "" && l.Namespace != "" && key.Namespace != l.Namespace {
			continue
		}
		var part []*object.Object
		switch {
		case r.Serial.covers(key, l):
			part, err = r.live(key, l)
		case s.OnDemand:
			part, err = r.onDemand(key, l)
		case i < len(bound.caches):
			part, err = r.read(bound.caches[i], query(l))
		default:
			part, err = r.live(key, l)
		}
		if apierrors.IsForbidden(err) && l.Name != "" && !s.Live {
			// operon may be allowed to get what it may not watch.
			r.WakeAt(r.now.Add(pollPeriod))
			r.noteFleeting()
			part, err = r.live(key, l)
		}
		if err != nil {
			return nil, err
		}
		found = slices.Grow(found, len(part))
		for _, o := range part {
			found = append(found, r.AsPredicted(o))
		}
	}
	if s.WithoutStatus {
		for i, o := range found {
			found[i] = o.WithoutStatus()
		}
	}
	slices.SortFunc(found, object.Compare)
	if r.Trace != nil {
		if !slices.ContainsFunc(bound.keys, func(k watch.Key) bool { return k.Resource.Namespaced }) {
			l.Namespace = ""
		}
		r.Trace(describe(s, l, len(found)))
	}
	return found, nil
}

func query(l plan.Lookup) watch.Query {
	switch {
	case l.Name != "":
		return watch.Named(l.Namespace, l.Name)
	case l.Field != "":
		return watch.Where(l.Field, l.Separator, l.Value)
	}
	return watch.Selected(l.Namespace, l.Selector)
}

func describe(s *rules.Source, l plan.Lookup, found int) string {
	narrowed := []string{s.Name, object.Key(l.Namespace, l.Name), l.Selector.String(), l.Cluster.String()}
	if l.Name == "" {
		narrowed[1] = l.Namespace
	}
	if l.Field != "" {
		narrowed = append(narrowed, l.Field+"="+l.Value)
	}
	return fmt.Sprintf("%s: %d found", strings.Join(slices.DeleteFunc(narrowed, func(part string) bool { return part == "" }), " "), found)
}
