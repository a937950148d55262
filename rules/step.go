package rules

import "github.com/operon-dev/operon/rules/internal/template"

// Verb is what a step does.
type Verb string

// The verbs.
const (
	Apply   Verb = "apply"
	Patch   Verb = "patch"
	Mark    Verb = "mark"
	Delete  Verb = "delete"
	Call    Verb = "call"
	Require Verb = "require"
	Event   Verb = "event"
	Export  Verb = "export"
	Stage   Verb = "steps"
)

// Update says what happens to a child when its template changes.
type Update string

// The values of update.
const (
	UpdateApply    Update = "apply"
	UpdateNever    Update = "never"
	UpdateRecreate Update = "recreate"
)

// Input is how much a step reads, so that the engine knows when it would give what it gave before.
type Input int

// The inputs.
const (
	// InputWorld is anything: sources, steps, the clock.
	InputWorld Input = iota
	// InputSelf is the object and constants.
	InputSelf
	// InputSpec is the same, less the object's status, finalizers and resourceVersion.
	InputSpec
)

// maxItems is the most items that a step's forEach may have.
const maxItems = 10_000

// Step is one step of a rule.
type Step struct {
	Name string
	Pos  Pos
	Verb Verb
	// Body is the verb's value; for a call, its object.
	Body *Tree
	// Kinds are those that Body can give. It is empty if the parameters rule the step out.
	Kinds []Kind

	// When turns the step off, and Filter drops items. At most one is set.
	When, Filter *Tree
	After        []*Step
	// Needs are all the steps that this one comes after: by after, through others, and by its place in a stage.
	Needs          []*Step
	Limit          *Limit
	CrossNamespace bool
	Cluster        *Tree

	Steps []*Step // of a stage

	Update              Update
	Initial             [][]string
	Keep, Shared, Adopt bool
	// Retain says that the children outlive their parent. It implies Keep.
	Retain bool
	// ReadsCurrent and MakesKeys say that Body reads current, or calls keyPair.
	ReadsCurrent, MakesKeys bool
	// ReadsSteps says that the step reads the outcome of another.
	ReadsSteps bool
	// Input says what the children of an apply follow from.
	Input Input

	With            *Tree  // of patch and mark
	Wait            bool   // of delete
	GracePeriod     *int64 // of delete, in seconds; nil for the object's own
	Reason, Message *Tree  // of require
	Sink            string
	Call            *CallOptions

	loop  *template.Loop
	scope *template.Scope
	dead  bool
	// saysRetain says that the step has the key, and so that its author has thought about it.
	saysRetain bool
}

// Limit bounds how many items with one key run in a period.
type Limit struct{ Key, Count, Per *Tree }

// CallOptions are the keys of call.
type CallOptions struct {
	Subresource                     string
	Body, URL, Timeout, Concurrency *Tree
	// Method is that of a call with a URL. Within bounds all the step's calls of one pass together.
	Method   string
	Within   *Tree
	Allow    []string
	Optional bool
	// Headers go with a call to a URL. Every is the period in which a request is made once.
	Headers, Every *Tree
}

// Items returns a frame for each item of the step's forEach, or one if it has none.
func (s *Step) Items(f *Frame) (frames []*Frame, err error) {
	template.EndItems(f)
	frames = []*Frame{f}
	if s.loop != nil {
		frames, err = s.loop.Frames(f, maxItems)
	}
	for i := range frames {
		frames[i] = s.scope.Enter(frames[i])
	}
	template.BeginItems(f, frames)
	return frames, err
}

// Each returns the forEach variables of an item.
func (s *Step) Each(item *Frame) map[string]any {
	if s.loop == nil {
		return map[string]any{}
	}
	return s.loop.Variables(item)
}

// Names returns Body with as little as can be beyond what names its objects.
func (s *Step) Names() *Tree {
	return template.Pick(s.Body, template.Keys{"apiVersion": nil, "kind": nil, "metadata": {"name": nil, "namespace": nil}})
}

// Flatten returns the step and, for a stage, all the steps in it.
func (s *Step) Flatten() []*Step {
	all := []*Step{s}
	for _, inner := range s.Steps {
		all = append(all, inner.Flatten()...)
	}
	return all
}
