package world

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

// Binding holds the caches of one version of a bundle, for one state of
// discovery and of its settings. It is built by one goroutine, and only read afterwards.
type Binding struct {
	World  *World
	Bundle *rules.Bundle

	sources  map[*rules.Source]source
	children map[rules.Kind][]*watch.Cache
	former   map[formerKey][]*watch.Cache
	held     []*watch.Cache
	decided  atomic.Bool
	memos    *memoTable
}

type source struct {
	keys   []watch.Key    // none if it is off or not served
	caches []*watch.Cache // none if it is live, on demand or never read
	off    bool
	err    error // why it is not known whether it is on
}

type formerKey struct {
	rules.Kind
	labels string
}

// Bind starts an empty binding. It needs one Release.
func (w *World) Bind(bundle *rules.Bundle) *Binding {
	return &Binding{
		World: w, Bundle: bundle, memos: newMemoTable(maxMemoBytes),
		sources: map[*rules.Source]source{}, children: map[rules.Kind][]*watch.Cache{}, former: map[formerKey][]*watch.Cache{},
	}
}

// Release gives the binding's caches back.
func (b *Binding) Release() {
	b.memos.close()
	b.World.Pool.Release(b.held...)
}

// AddSource binds a source, given the result of its when.
func (b *Binding) AddSource(s *rules.Source, on bool, err error) {
	bound := source{off: !on, err: err}
	if on {
		bound.keys = b.World.sourceKeys(b.World.Host, s)
	}
	if isWatchedWhole(s) {
		bound.caches = b.acquire(bound.keys)
	}
	b.sources[s] = bound
}

// AddChildren watches the bundle's children and marks of a kind.
func (b *Binding) AddChildren(kind rules.Kind) {
	if _, known := b.children[kind]; !known {
		b.children[kind] = b.acquire(b.childKeys(b.World.Host, kind))
	}
}

// ChildCaches returns the caches that AddChildren has started for some kinds.
func (b *Binding) ChildCaches(kinds []rules.Kind) (caches []*watch.Cache) {
	for _, kind := range kinds {
		caches = append(caches, b.children[kind]...)
	}
	return caches
}

func (b *Binding) childKeys(in *cluster.Cluster, kind rules.Kind) []watch.Key {
	keys := b.World.keys(in, rules.Selection{Kind: kind, Labels: object.BundleLabel(b.Bundle.Name)})
	// A source of the same kind is taken to select the children too. The two caches then share their objects' parts, and packing would save nothing.
	isSource := in == b.World.Host && slices.ContainsFunc(b.Bundle.Sources, func(s *rules.Source) bool {
		butLabels := s.Selection
		butLabels.Labels = ""
		return isWatchedWhole(s) && butLabels == rules.Selection{Kind: kind}
	})
	for i := range keys {
		keys[i].Packed = !isSource
	}
	return keys
}

// AddFormer watches the objects of a kind that a former operator may have left.
func (b *Binding) AddFormer(kind rules.Kind, labels string) {
	if _, known := b.former[formerKey{kind, labels}]; known {
		return
	}
	selector := "!" + object.BundleLabel(b.Bundle.Name)
	if labels != "" {
		selector += "," + labels
	}
	keys := b.hostKeys(rules.Selection{Kind: kind, Labels: selector})
	for i := range keys {
		keys[i].MetadataOnly = true
	}
	b.former[formerKey{kind, labels}] = b.acquire(keys)
}

// Watch returns caches for a selection; none while its kind is not served.
func (b *Binding) Watch(s rules.Selection) []*watch.Cache { return b.acquire(b.hostKeys(s)) }

func (b *Binding) acquire(keys []watch.Key) (caches []*watch.Cache) {
	for _, key := range keys {
		caches = append(caches, b.World.Pool.Acquire(key, syncPatience))
	}
	b.held = append(b.held, caches...)
	return caches
}

// Filling returns a cache that has neither synced, failed nor missed its deadline, or nil.
func (b *Binding) Filling() *watch.Cache {
	if !b.decided.Load() {
		if i := slices.IndexFunc(b.held, func(c *watch.Cache) bool { return !c.Decided() }); i >= 0 {
			return b.held[i]
		}
		b.decided.Store(true)
	}
	return nil
}

// Caches returns all the caches that the binding holds. The caller must not change the list.
func (b *Binding) Caches() []*watch.Cache { return b.held }

// Same reports whether a pass reads the same through both bindings.
func (b *Binding) Same(other *Binding) bool {
	sameSource := func(x, y source) bool {
		return slices.Equal(x.keys, y.keys) && slices.Equal(x.caches, y.caches) && (x.err == nil) == (y.err == nil)
	}
	return b.Bundle == other.Bundle && maps.EqualFunc(b.sources, other.sources, sameSource) &&
		maps.EqualFunc(b.children, other.children, slices.Equal)
}

// AddLiveSource binds a source with no cache, whatever its keys say.
func (b *Binding) AddLiveSource(s *rules.Source) {
	b.sources[s] = source{keys: b.hostKeys(s.Selection)}
}

func (b *Binding) hostKeys(s rules.Selection) []watch.Key { return b.World.keys(b.World.Host, s) }
