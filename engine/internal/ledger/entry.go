package ledger

import (
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules"
)

// Entry is what one rule, while it watched one kind, may have left.
type Entry struct {
	Rule       string   `json:"rule"`
	Watch      Kind     `json:"watch,omitempty"`
	Finalizers []string `json:"finalizers,omitempty"`
	// Children are the kinds that it has made or marked. Marked and Remote are
	// those of them that it has marked, and that it has written in other clusters.
	Children []Kind `json:"children,omitempty"`
	Marked   []Kind `json:"marked,omitempty"`
	Remote   []Kind `json:"remote,omitempty"`
	// Formerly names the rules whose place it has taken.
	Formerly []string `json:"formerly,omitempty"`
}

// Webhooks is the entry of a bundle that has ever had an Admission. No rule can have its name.
var Webhooks = Entry{Rule: "(admission)"}

// Kind is written Kind.group. It has no version, since a CRD may drop the one that was used.
type Kind string

// KindOf returns the ledger's name for a kind.
func KindOf(k rules.Kind) Kind {
	if group := k.Group(); group != "" {
		return Kind(k.Kind + "." + group)
	}
	return Kind(k.Kind)
}

// AnyVersion returns the kind at whichever version the cluster prefers.
func (k Kind) AnyVersion() rules.Kind {
	kind, group, grouped := strings.Cut(string(k), ".")
	if !grouped {
		return rules.Kind{APIVersion: "v1", Kind: kind}
	}
	return rules.Kind{APIVersion: group + "/*", Kind: kind}
}

// Covers reports whether objects of a kind's name may be of this kind.
func (k Kind) Covers(kind string) bool {
	own := k.AnyVersion().Kind
	return own == kind || own == "*"
}

// For returns the entry that a rule needs before its first write.
func For(r *rules.Rule) Entry {
	f := r.Footprint
	e := Entry{Rule: r.Name, Children: kindsOf(f.Children), Marked: kindsOf(f.Marked), Remote: kindsOf(f.Remote)}
	if r.Watch != nil {
		e.Watch = KindOf(r.Watch.Kind)
	}
	if r.Finalizer != "" {
		e.Finalizers = []string{r.Finalizer}
	}
	return e
}

func kindsOf(kinds []rules.Kind) (names []Kind) {
	for _, kind := range kinds {
		names = append(names, KindOf(kind))
	}
	return union(names, nil)
}

// Empty reports whether the rule can have left nothing.
func (e Entry) Empty() bool { return len(e.Finalizers)+len(e.Children) == 0 }

// SameRule reports whether two entries are about one rule on one kind.
func (e Entry) SameRule(other Entry) bool { return e.Rule == other.Rule && e.Watch == other.Watch }

// With returns an entry that has all that either has.
func (e Entry) With(other Entry) Entry {
	e.Finalizers = union(e.Finalizers, other.Finalizers)
	e.Children = union(e.Children, other.Children)
	e.Marked = union(e.Marked, other.Marked)
	e.Remote = union(e.Remote, other.Remote)
	e.Formerly = union(e.Formerly, other.Formerly)
	return e
}

// Without returns the entry less a kind of child that no longer exists in this cluster.
func (e Entry) Without(kind Kind) Entry {
	is := func(k Kind) bool { return k == kind }
	e.Children = slices.DeleteFunc(slices.Clone(e.Children), is)
	e.Marked = slices.DeleteFunc(slices.Clone(e.Marked), is)
	return e
}

func union[T ~string](a, b []T) []T {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
