package admit

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
)

// patience is how long a write counts without being seen. The server may refuse it after us, and nothing tells us so.
const patience = 15 * time.Second

// Pending closes the gap between letting a write pass and the server storing it,
// in which another request would count or number as if it had not been made.
type Pending struct {
	turn     chan struct{} // held by the one request that is being decided
	arrivals atomic.Int64
	burst    *burst // belongs to whoever has the turn

	mu     sync.Mutex // guards writes; taken after the turn, and after a cache's lock
	writes []*write   // oldest first
}

// A write is a change that a serial admission has let pass.
type write struct {
	operation admissionv1.Operation
	// validated says that it can no longer be changed. Until then, only mutations count it.
	validated bool
	// key is namespace/name, or empty while the name is still to be generated.
	key string
	// uid is empty in a creation that has not been validated. mark is the admission annotation that a mutation has set.
	uid, mark string
	// base is the resourceVersion that an update or a deletion starts from.
	base uint64

	object *object.Object
	at     time.Time
	// void says that another admission has refused it.
	void atomic.Bool
}

// A burst is shared by the requests that were waiting when it began. Its lists are made after they
// all arrived, so one serves them all, and a queue does not wait for as many lists as it is long.
type burst struct {
	lastArrival int64
	lists       world.Lists
	writes      []*write // that its lists may lack
}

// NewPending returns an empty record.
func NewPending() *Pending { return &Pending{turn: make(chan struct{}, 1)} }

func writeOf(c change, validated bool) *write {
	w := &write{
		operation: c.operation,
		validated: validated,
		mark:      object.Text(c.self, "metadata", "annotations", object.AdmissionAnnotation),
		base:      object.VersionOf(c.old),
		uid:       object.Text(c.old, "metadata", "uid"),
	}
	if name := object.Text(c.self, "metadata", "name"); name != "" {
		w.key = object.Key(object.Text(c.self, "metadata", "namespace"), name)
	}
	if c.operation == admissionv1.Create && validated {
		w.uid = object.Text(c.self, "metadata", "uid") // before that, it would be the client's
	}
	return w
}

// continues reports whether w is a later look at the request, or at least at the change, that made earlier.
func (w *write) continues(earlier *write) bool {
	switch {
	case w.operation != earlier.operation:
		return false
	case w.uid != "" && w.uid == earlier.uid:
		return w.base == earlier.base && (w.validated || !earlier.validated)
	}
	return !earlier.validated && earlier.operation == admissionv1.Create && w.mark == earlier.mark
}

// isStoredAs reports whether an object from the server shows that the write is over.
func (w *write) isStoredAs(o *object.Object) bool {
	if w.uid == "" {
		return w.mark != "" && o.Annotation(object.AdmissionAnnotation) == w.mark
	}
	return string(o.GetUID()) == w.uid && o.Version > w.base
}

// amend returns a list as it will be once the burst's writes are stored. In doubt an object is
// listed, since any write may yet fail: it makes room for another only when it has been stored.
func (b *burst) amend(own *write, listed []*object.Object, wanted func(*object.Object) bool) []*object.Object {
	stored := slices.Clone(listed)
	for _, w := range b.writes {
		switch {
		case w.void.Load(), own.continues(w), own.validated && !w.validated:
			continue
		case w.key != "" && w.key == own.key && w.operation == own.operation: // at most one of the two succeeds
			continue
		case !wanted(w.object), slices.ContainsFunc(stored, w.isStoredAs):
			continue
		}
		same := func(o *object.Object) bool { return object.Key(o.GetNamespace(), o.GetName()) == w.key }
		switch w.operation {
		case admissionv1.Create:
			if !slices.ContainsFunc(stored, same) { // or else the name is taken
				listed = append(listed, w.object)
			}
		case admissionv1.Update:
			listed = append(slices.DeleteFunc(listed, same), w.object)
		case admissionv1.Delete:
			if own.operation == admissionv1.Delete { // which counts what would be left
				listed = slices.DeleteFunc(listed, same)
			}
		}
	}
	return listed
}

// Stored is the handler for the watch of the admitted kind.
func (p *Pending) Stored(e watch.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes = slices.DeleteFunc(p.writes, func(w *write) bool { return w.isStoredAs(e.Object) })
}

// enter waits for the turn, which the caller gives up with leave.
func (p *Pending) enter(ctx context.Context, now func() time.Time) (_ *burst, entered bool) {
	arrival := p.arrivals.Add(1)
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, false
	}
	if p.burst == nil || arrival > p.burst.lastArrival {
		p.burst = &burst{lastArrival: p.arrivals.Load(), lists: world.Lists{}, writes: p.current(now())}
	}
	return p.burst, true
}

func (p *Pending) leave() { <-p.turn }

// current returns the writes that may not be stored yet.
func (p *Pending) current(now time.Time) []*write {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes = slices.DeleteFunc(p.writes, func(w *write) bool { return w.void.Load() || now.Sub(w.at) > patience })
	return slices.Clone(p.writes)
}

// unsettled reports whether a write of at least this age may be on its way. One that is being decided has the age 0.
func (p *Pending) unsettled(now time.Time, age time.Duration) bool {
	if age == 0 && len(p.turn) > 0 {
		return true
	}
	return slices.ContainsFunc(p.current(now), func(w *write) bool { return now.Sub(w.at) >= age })
}

// hasBegun reports whether an earlier look at a write has recorded it.
func (p *Pending) hasBegun(w *write, now time.Time) bool {
	return slices.ContainsFunc(p.current(now), w.continues)
}

// add records a write of an object, in place of what earlier looks at it have recorded. It needs the turn.
func (p *Pending) add(w *write, data map[string]any, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes = slices.DeleteFunc(p.writes, w.continues)
	p.burst.writes = slices.DeleteFunc(p.burst.writes, w.continues)
	w.object = objectOf(data)
	w.mark = w.object.Annotation(object.AdmissionAnnotation)
	w.at = now
	p.writes = append(p.writes, w)
	p.burst.writes = append(p.burst.writes, w)
}

// refuse has a creation no longer count. An update cannot be told from another of the same object, which may succeed.
func (p *Pending) refuse(c change, validating bool) {
	if c.operation != admissionv1.Create {
		return
	}
	refused := writeOf(c, validating)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.writes {
		if refused.continues(w) {
			w.void.Store(true)
		}
	}
}
