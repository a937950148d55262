// Package rules is operon's language. It turns a folder of YAML files into a
// checked, compiled Bundle, which is never changed afterwards.
// docs/language.md says what each field means to an author.
package rules

import (
	"strings"
	"time"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// APIVersion is the version of the language.
const APIVersion = "operon.dev/v1alpha1"

type (
	// Pos is a place in a file.
	Pos = syntax.Pos
	// Error is a problem at a place in a file, at load or in evaluation.
	Error = syntax.Error
	// Errors is every problem that one load found.
	Errors = syntax.Errors
	// Refusal is the error that fail() raises.
	Refusal = template.Refusal

	// Tree is a compiled YAML value with expressions in it. A nil Tree is absent.
	Tree = template.Tree
	// Outline is what the text of a Tree tells about the values at one path in it.
	Outline = template.Outline
	// Origin is a place that a Tree's objects can come from.
	Origin = template.Origin
	// Frame holds the values of names during one evaluation.
	Frame = template.Frame
	// Host supplies the variables, sources and functions that trees read.
	Host = template.Host
	// Keeper is a Host that keeps the results of memos between evaluations.
	Keeper = template.Keeper
	// MemoCall is a memo with its arguments.
	MemoCall = template.MemoCall
	// MemoResult is what a MemoCall has given.
	MemoResult = template.MemoResult
	// SourceValue is a source as expressions see it.
	SourceValue = template.Source
)

// Bundle is a loaded bundle, with its parameters filled in.
type Bundle struct {
	Name        string
	Description string
	// Folder is what it was loaded from, and Revision a hash of that and the parameters.
	Folder   Folder
	Revision string

	Params      map[string]any
	When        *Tree
	Sources     []*Source
	Rules       []*Rule
	Admissions  []*Admission
	Conversions []*Conversion
	Overlays    []*Overlay
	Endpoints   []*Endpoint
	Sinks       []*Sink
	CRDs        []map[string]any
	Rollout     Rollout
	// Secrets are the values of the parameters that must stay out of messages.
	Secrets []string
	// SecretParams are the names of those parameters.
	SecretParams []string
	// ReadsOtherClusters says that an expression reads a source with on().
	ReadsOtherClusters bool

	// Layers are the bundles whose overlays its children get, by name. They count in Revision. See Combine.
	Layers []*Bundle

	// alone is the bundle without its layers, if it has any.
	alone    *Bundle
	scope    *template.Scope
	mentions template.Uses
}

// Start begins an evaluation of the bundle's trees.
func (b *Bundle) Start(host Host) *Frame { return b.scope.Start(host) }

// Kind names a kind of object. The version in APIVersion, and Kind, may be "*".
type Kind struct{ APIVersion, Kind string }

func (k Kind) String() string { return k.APIVersion + " " + k.Kind }

// Covers reports whether an object of that apiVersion and kind is one of k.
func (k Kind) Covers(apiVersion, kind string) bool {
	group, anyVersion := strings.CutSuffix(k.APIVersion, "*")
	coversVersion := k.APIVersion == apiVersion || (anyVersion && strings.HasPrefix(apiVersion, group))
	return coversVersion && (k.Kind == kind || k.Kind == "*")
}

// Selection is a kind, narrowed. Labels and Fields are selectors; what is empty narrows nothing.
type Selection struct {
	Kind
	Namespace, Name, Labels, Fields string
}

// Source is a kind of object that expressions may read.
type Source struct {
	Name string
	Pos  Pos
	Selection
	When *Tree
	Live bool
	// OnDemand says that each read has a watch of its own, in place of one for the whole source.
	OnDemand bool
	// WithoutStatus says that its objects are read without their status, whose changes then wake nothing.
	WithoutStatus bool
	// Read is false if nothing that the parameters allow reads its objects.
	Read bool

	fromTable bool
}

// Watch selects the objects of a rule. Selection has the keys that are
// constants, and Settings the others.
type Watch struct {
	Selection
	Settings map[string]*Tree
}

// Filter is an entry of exclude. Namespaces and Names are globs.
type Filter struct {
	Pos               Pos
	Namespaces, Names []string
	Labels            string
	When              *Tree
}

// Subject is what rules and admissions have in common.
type Subject struct {
	Name    string
	Pos     Pos
	Watch   *Watch
	When    *Tree
	Exclude []Filter
	// Operations is empty in a rule that converges.
	Operations []string

	scope *template.Scope
}

// Enter returns the frame that holds the subject's own lets.
func (s *Subject) Enter(f *Frame) *Frame { return s.scope.Enter(f) }

// Rule says what to do for each object of a kind.
type Rule struct {
	Subject
	Every *Tree
	// MinInterval is how long changes gather before a pass for an object that has not been edited.
	MinInterval time.Duration
	Steps       []*Step
	Finalize    []*Step
	// Status has one entry for each top-level field, or one without a name for all.
	Status     []Named
	Conditions []Named
	Remember   *Tree
	Announce   bool
	Adopt      *Adopt
	// Serial says that its passes take turns with those of the bundle's other serial rules, the highest Priority first.
	Serial   bool
	Priority *Tree
	// Finalizer is empty if the rule needs none.
	Finalizer string
	// OrderedTeardown says that children go in the reverse order of after when the parent does.
	OrderedTeardown bool
	// AllSteps lists Steps and Finalize with the steps of their stages, in the order written.
	AllSteps  []*Step
	Footprint Footprint
}

// Named is a tree with a name.
type Named struct {
	Name string
	Tree *Tree
}

// Adopt describes what a former operator left.
type Adopt struct {
	Managers, Annotations, Finalizers []string
	Labels                            string
}

// Admission says how to change or refuse an object on its way in.
type Admission struct {
	Subject
	FailOpen               bool
	Mutate, Validate, Warn *Tree
	Serial                 *Tree
	// DefaultOperations says that the author has left Operations open.
	DefaultOperations bool
}

// Sink is where exported records go.
type Sink struct {
	Name     string
	Pos      Pos
	When     *Tree
	Body     *Tree
	Settings map[string]*Tree
	// OptIn says that it gets only the records of steps that name it.
	OptIn bool
	// Once says that a batch is not tried again, and that no loss is made up for.
	Once bool
	// Stream is nil if snapshots travel like other records.
	Stream *SnapshotStream
}

// Takes reports whether the records of an export step go to the sink, given the step's sink key.
func (s *Sink) Takes(named string) bool { return named == s.Name || (named == "" && !s.OptIn) }

// SnapshotStream says how to send a snapshot as one client stream of the Connect protocol.
type SnapshotStream struct {
	URL *Tree
	// Message reads record, and Missing reads reply.
	Message, Missing *Tree
}
