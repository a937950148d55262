package object

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

const claimFormat = 1

// Claim records that one parent's step made or marked an object. It holds all
// that is needed to clean up, so that takes neither the parent nor the rule's text.
//
// The object belongs to the parent's name within the bundle. The UID, the rule and
// the step are as of the last write, and are brought up to date when they change.
type Claim struct {
	Format int       `json:"v"`
	Rule   string    `json:"rule"` // bundle/rule
	Step   string    `json:"step"`
	Parent string    `json:"parent,omitempty"` // see ParentKey
	UID    types.UID `json:"uid,omitempty"`
	// Hash identifies what the step sent.
	Hash string `json:"hash"`

	Mark   bool `json:"mark,omitempty"`
	Keep   bool `json:"keep,omitempty"`
	Shared bool `json:"shared,omitempty"`
	// Owned says that the object was given an owner reference to the parent.
	Owned bool `json:"owned,omitempty"`
	// Born and Arrival order the parents of a shared child: by creation, then by when they first named it.
	Born    int64 `json:"born,omitempty"`
	Arrival int64 `json:"turn,omitempty"`
	// Trial is the revision that made the child while its rollout could still be taken back. Only a child that holds data has it.
	Trial string `json:"trial,omitempty"`
	// By is the installation that made a mark, if that is known.
	By Installation `json:"by,omitempty"`

	id string // as found in the annotation's key
}

// ParentKey is how a claim names its parent: Kind/namespace/name, or "" for a rule without watch.
func ParentKey(ref Ref) string {
	if ref.Name == "" {
		return ""
	}
	return ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

// ParseParentKey is the reverse of ParentKey. The result has no APIVersion.
func ParseParentKey(key string) Ref {
	kind, rest, _ := strings.Cut(key, "/")
	namespace, name, _ := strings.Cut(rest, "/")
	return Ref{Kind: kind, Namespace: namespace, Name: name}
}

// Bundle returns the name of the bundle whose rule made the claim.
func (c Claim) Bundle() string {
	bundle, _, _ := strings.Cut(c.Rule, "/")
	return bundle
}

// ID binds the claim to one object, so a copy of the annotation on another is void.
func (c Claim) ID(on Ref) string {
	step := ""
	if c.Mark {
		step = c.Step
	}
	return Hash([]string{string(c.UID), c.Rule, step, on.Cluster.Namespace, on.Cluster.Name, on.Group(), on.Kind, on.Namespace, on.Name})
}

// Key returns the key of the claim's annotation.
func (c Claim) Key(on Ref) string { return ClaimPrefix + c.ID(on) }

// Manager returns the field manager of a mark.
func (c Claim) Manager(on Ref) string { return markManagerPrefix + c.ID(on) }

// Encode returns the value of the claim's annotation.
func (c Claim) Encode() string {
	c.Format = claimFormat
	text, _ := json.Marshal(c) // plain fields always encode
	return string(text)
}

// boundClaims are the claims of an object that hold in one cluster.
type boundClaims struct {
	in     Cluster
	claims []Claim
}

// Claims returns the claims that are bound to this object, which lies in that cluster. The caller must not change them.
func (o *Object) Claims(in Cluster) []Claim {
	if known := o.bound.Load(); known != nil && known.in == in {
		return known.claims
	}
	ref := RefOf(o.Object, in)
	isVoid := func(c Claim) bool { return c.id != c.ID(ref) }
	claims := o.UncheckedClaims()
	if slices.ContainsFunc(claims, isVoid) {
		claims = slices.DeleteFunc(slices.Clone(claims), isVoid)
	}
	o.bound.Store(&boundClaims{in, claims})
	return claims
}

// UncheckedClaims returns every claim that the annotations hold, for indexes. The caller must not change them.
func (o *Object) UncheckedClaims() []Claim {
	if known := o.claims.Load(); known != nil {
		return *known
	}
	var claims []Claim
	for key, value := range Map(o.Object, "metadata", "annotations") {
		id, isClaim := strings.CutPrefix(key, ClaimPrefix)
		if !isClaim {
			continue
		}
		text, _ := value.(string)
		c := Claim{id: id}
		err := json.Unmarshal([]byte(text), &c)
		if err == nil && c.Format == claimFormat {
			claims = append(claims, c)
		}
	}
	slices.SortFunc(claims, func(a, b Claim) int { return strings.Compare(a.id, b.id) })
	o.claims.Store(&claims)
	return claims
}
