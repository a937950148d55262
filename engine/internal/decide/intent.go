// Package decide compares what a rule wants with what exists, and says what is
// to be written, as intents. It does no I/O, and reads no clock.
package decide

import (
	"errors"
	"time"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Verb is what an intent does.
type Verb string

// The verbs.
const (
	// Leave says that the object is as it is wanted.
	Leave Verb = "leave"
	// Create makes Body, unless the name is taken: plainly if Manager is object.CreateManager, or else by an apply.
	Create Verb = "create"
	// Apply applies Body to Live: a child's template, a mark's fields, or none of them to take a mark off.
	Apply Verb = "apply"
	// Patch sends Body as a merge patch, provided that the object is still Live.
	Patch Verb = "patch"
	// Delete deletes Live, unless another object has taken its name.
	Delete Verb = "delete"
	// Recreate deletes Live, provided that the server would accept Body in its place.
	Recreate Verb = "recreate"
	// Call makes the request in Call.
	Call Verb = "call"
	// Export sends Body to a sink.
	Export Verb = "export"
	// Tell asks for leave to record an Event.
	Tell Verb = "tell"
)

// Intent says "make this object so, because". Carrying it out may take several requests.
type Intent struct {
	Verb   Verb
	Target cluster.Target
	// Step is the step that it is for, and Why completes "it is deleted because".
	Step, Why string
	// Live is the object as it was read, or nil.
	Live *object.Object
	Body map[string]any
	// Manager is the field manager, if that is not operon's usual one.
	Manager string

	// Exact lets a Delete through only if the object has not changed since it was read.
	Exact bool
	// GracePeriod, of a Delete, is in seconds. Without it the object has its own.
	GracePeriod *int64
	// Confirm asks for the server's word that the parent is alive. The intent would do harm under one that is going.
	Confirm bool
	// Interim says that the intent only brings the claim up to date, and that another may follow.
	Interim bool
	// IsStatus marks the parent's status, which may record what the pass has done, and so is sent even if the pass is stale.
	IsStatus bool

	// Handover says which fields change managers on the way.
	Handover Handover
	// Template is what an apply step wants, whatever the verb.
	Template *Template
	// History is set if the intent may be one of many alike, which are then paced.
	History *History
	// Quota is set if the step has a limit. The intents of one item share it.
	Quota *Quota

	Call *Request
	Sink string
}

// Handover says which fields of an object become operon's around an Apply.
type Handover struct {
	// Former is an operator all of whose fields do, before the apply, which then removes those that the template lacks.
	Former *rules.Adopt
	// Created says that those of a plain create do, before the apply, since that is to remove one.
	Created bool
	// Repairs says that the apply undoes another writer's change. What that writer put in
	// place of ours lies beneath Lists, or failing that beneath Neighbours: both are paths of fieldsV1 keys.
	Repairs           bool
	Lists, Neighbours [][]string
	// Sole says that the applied fields are not to be shared with whoever restored the object. A shared field could never be removed.
	Sole bool
}

// Request is what a call step asks of a URL, or of a subresource of the target.
type Request struct {
	Options *rules.CallOptions
	URL     string
	Headers map[string]string
	Body    map[string]any
	// Every, if it is not 0, is how long the answer stands for the same request.
	Every   time.Duration
	Timeout time.Duration
	// Within, if it is not 0, is how long after the first of the step's calls this one may still run.
	Within time.Duration
	// Concurrency is how many requests with the same Key may be under way at once.
	Concurrency int
	Key         string
}

// Quota is an item's share of a step's limit.
type Quota struct {
	Key   string
	Count int
	Per   time.Duration
	// Granted is set once the item has been counted, and Denied once it has been turned away.
	Granted, Denied bool
}

// Action is what was done to an object.
type Action string

// The actions.
const (
	Unchanged Action = "unchanged"
	Created   Action = "created"
	Updated   Action = "updated"
	Deleted   Action = "deleted"
)

// Result is what an intent came to.
type Result struct {
	Action Action
	// Object is the target as the server has it, or nil if there is none.
	Object *object.Object
	// Reply is the answer to a call: an unstructured value, or text.
	Reply any
	// Undid names the field manager whose change was undone, if one was.
	Undid string
}

// Deletes reports whether carrying the intent out deletes its target.
func (i Intent) Deletes() bool {
	return i.Verb == Delete || i.Verb == Recreate || (i.Verb == Call && i.Call.Options.Subresource == "eviction")
}

// Untouched returns the result of an intent that has changed nothing.
func (i Intent) Untouched() Result { return Result{Action: Unchanged, Object: i.Live} }

// Changed reports whether an object was created, updated or deleted.
func (r Result) Changed() bool { return r.Action != Unchanged && r.Action != "" }

// ErrStale says that an object changed, came or went between the read and the write.
var ErrStale = errors.New("changed meanwhile")

// ErrShut says that the pass may write no more, whatever it wants. Another pass follows if one is due.
var ErrShut = errors.New("the pass was ended")

// Hold is the error of an intent that cannot be carried out yet. It fails nothing.
type Hold struct {
	Reason, Message string
	// Until is when to ask again. If it is zero, an event will tell.
	Until time.Time
}

func (h *Hold) Error() string { return h.Message }

// The reasons of a Hold.
const (
	AwaitingDeletion = "AwaitingDeletion"
	Contested        = "Contested"
	Limited          = "Limited"
	Paused           = "Paused"
	// NotRehearsed is the answer to a call in a rehearsal.
	NotRehearsed = "NotRehearsed"
)

// Held reports whether an error is a Hold with that reason.
func Held(err error, reason string) bool {
	hold, isHold := errors.AsType[*Hold](err)
	return isHold && hold.Reason == reason
}
