package director

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/controller"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/engine/internal/queue"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

const (
	// absenceGrace is how long a bundle goes on running once its files are gone, in case they are only being replaced.
	absenceGrace = 30 * time.Second
	// retryPeriod is how soon a review that has failed is made again.
	retryPeriod = 2 * time.Second
)

// bundle is one name. As a task it reviews what should run.
type bundle struct {
	director *Director
	config   *Config
	name     string
	log      *zap.Logger
	reminder *reminder
	// view is for anyone to read. It is nil until the first review has assigned what there is to run.
	view atomic.Pointer[view]

	mu   sync.Mutex // guards news and interrupt
	news news
	// interrupt ends a rehearsal that is under way.
	interrupt context.CancelFunc

	// The rest belongs to the task.
	reader *watch.Reader
	// state is nil if none is stored. isFresh says that it need not be read again, and lastState is the last that there was.
	state, lastState *store.State
	isFresh          bool
	// revisions are those that are loaded, by their hashes.
	revisions map[string]*rules.Bundle
	// assignment is nil while the controller has none.
	assignment *controller.Assignment
	leader     leadership
	// overtakenAt is when this replica, as a standby, last saw the leader get other files.
	overtakenAt time.Time
}

// news is what a bundle is told from outside.
type news struct {
	// files is nil while there are none. filesAt is when they last changed, and isFirst says that they were there at the start.
	files   *Files
	filesAt time.Time
	isFirst bool
	// goneAt is when the files went, or zero if they have not, or were never here.
	goneAt time.Time
	// stateVersion is set by an event of the state: to its resourceVersion, or to "" if it was deleted.
	stateVersion *string
}

// view is what others may know of a bundle.
type view struct {
	// summary is one of store.States, or "" if the bundle has no state.
	summary string
	err     error
	// isReleased says that neither the cluster nor the files know of the bundle.
	isReleased bool
}

func newBundle(d *Director, name string) *bundle {
	b := &bundle{director: d, config: &d.config, name: name, log: d.config.Log.With(zap.String("bundle", name)), revisions: map[string]*rules.Bundle{}}
	b.reader = watch.NewReader(b.wake)
	b.reminder = &reminder{bundle: b}
	return b
}

func (b *bundle) wake() { b.config.Controller.Wake(b) }

func (b *bundle) setFiles(files *Files, now time.Time, isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := b.news.files; last != nil && last.same(files) {
		return
	}
	b.news = news{files: files, filesAt: now, isFirst: isFirst, stateVersion: b.news.stateVersion}
	b.interruptLocked()
	b.wake()
}

// loseFiles says that none of these files is the bundle's.
func (b *bundle) loseFiles(others []Files, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	last := b.news.files
	if last == nil {
		return
	}
	b.news = news{filesAt: now, goneAt: now, stateVersion: b.news.stateVersion}
	// A bundle that has been renamed must not run beside its successor.
	if slices.ContainsFunc(others, func(f Files) bool { return f.Path == last.Path }) {
		b.news.goneAt = time.Time{}
	}
	b.interruptLocked()
	b.wake()
}

func (b *bundle) noticeState(e watch.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	version := e.Object.GetResourceVersion()
	if e.Deleted {
		version = ""
	}
	b.news.stateVersion = &version
	if e.Deleted || store.IsPaused(e.Object.Object) {
		b.interruptLocked()
	}
}

func (b *bundle) interruptLocked() {
	if b.interrupt != nil {
		b.interrupt()
	}
}

// takeNews returns the news, and a context that ends when there is more of the sort that makes a rehearsal pointless.
func (b *bundle) takeNews(ctx context.Context) (news, context.Context, context.CancelFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.news
	b.news.stateVersion = nil
	ctx, b.interrupt = context.WithCancel(ctx)
	return taken, ctx, b.interrupt
}

// Share implements queue.Task.
func (b *bundle) Share() queue.Share { return queue.Share{Bundle: b.name} }

// review is one run of a bundle's task.
type review struct {
	ctx context.Context
	// interruptible is the context of rehearsals.
	interruptible context.Context
	bundle        *bundle
	config        *Config
	news          news
	now, wakeAt   time.Time
	// files is the revision that the files give, or nil.
	files *rules.Bundle
}

func (r *review) wakeBy(t time.Time) {
	if r.wakeAt.IsZero() || t.Before(r.wakeAt) {
		r.wakeAt = t
	}
}

// Run implements queue.Task.
func (b *bundle) Run(ctx context.Context, w *queue.Worker) {
	w.Release(func() {
		taken, interruptible, cancel := b.takeNews(ctx)
		defer cancel()
		r := &review{ctx: ctx, interruptible: interruptible, bundle: b, config: b.config, news: taken, now: b.config.Clock.Now()}
		err := r.run()
		b.reader.EndRound()
		if err != nil {
			b.isFresh = false // a write may have been made all the same
			r.wakeBy(b.config.Clock.Now().Add(retryPeriod))
		}
		b.config.Controller.Schedule(b, r.wakeAt)
		if ctx.Err() == nil {
			r.publish(err)
		}
	})
}

func (r *review) run() (err error) {
	b := r.bundle
	defer func() {
		if p := recover(); p != nil { // one bundle must not end the others
			err = fmt.Errorf("internal error: %v", p)
			b.log.Error("review panicked", zap.Any("panic", p), zap.Stack("stack"))
		}
	}()
	isLeading := b.director.leading.Load()
	if err := r.readState(isLeading); err != nil {
		return err
	}
	if err := r.readFiles(isLeading); err != nil {
		return err
	}
	switch {
	case b.state == nil && r.news.files == nil:
		r.release()
		return nil
	case isLeading:
		return r.lead()
	}
	return r.follow()
}

// readFiles works out which revision the files give.
func (r *review) readFiles(isLeading bool) (err error) {
	if r.news.files == nil || r.news.files.Bundle == nil {
		return nil
	}
	files := r.news.files.Bundle
	revisions := r.bundle.revisions
	revisions[files.Revision] = cmp.Or(revisions[files.Revision], files) // it may be the stored one, which then need not be read
	if isLeading {
		if files, err = r.withKeptLayers(files); err != nil {
			return err
		}
	}
	r.files = cmp.Or(revisions[files.Revision], files)
	revisions[files.Revision] = r.files
	return nil
}

// readState reads the state from the server, unless the one in memory is known to be current.
func (r *review) readState(isLeading bool) error {
	b := r.bundle
	known := ""
	if b.state != nil {
		known = b.state.Version
	}
	hasChanged := r.news.stateVersion != nil && *r.news.stateVersion != known
	beginsToLead := isLeading && b.leader.since.IsZero() // its watch may lag behind the last leader's writes
	if b.isFresh && !hasChanged && !beginsToLead {
		return nil
	}
	state, err := r.config.Store.State(r.ctx, b.name)
	if err != nil {
		return err
	}
	wasStandby := b.leader.since.IsZero() && b.lastState != nil
	if wasStandby && state != nil && state.Rollout.Newest() != b.lastState.Rollout.Newest() {
		b.overtakenAt = r.now
	}
	if beginsToLead {
		b.leader = leadership{since: r.now, countedAt: r.now}
	}
	b.setState(state)
	return nil
}

func (b *bundle) setState(state *store.State) {
	b.state = state
	b.isFresh = true
	if state != nil {
		b.lastState = state
	}
}

// release stops a bundle of which neither the cluster nor the files know.
func (r *review) release() {
	b := r.bundle
	if b.assignment != nil {
		b.log.Info("the bundle has been released, and has stopped")
		r.config.Controller.Unassign(b.name)
	}
	b.assignment = nil
	b.lastState = nil
	b.leader = leadership{}
	clear(b.revisions)
}

// follow has a standby answer admission with the revision that the leader has made the last good one.
func (r *review) follow() error {
	b := r.bundle
	if b.state != nil && b.state.Rollout.Stable != "" {
		err := r.assign(b.state.Rollout, false, false)
		if !errors.Is(err, store.ErrLost) || !r.news.isFirst || b.assignment != nil {
			return err
		}
	}
	// No leader keeps a revision that this replica can load, and it may be waiting for this one to get ready.
	// Files that come later wait for the leader, so that no webhook is registered which others cannot answer.
	if r.files != nil && r.news.isFirst && b.assignment == nil {
		return r.assign(rollout.Committed(r.files.Revision), false, false)
	}
	return nil
}

// load returns a revision, from the store if need be.
func (r *review) load(revision string) (*rules.Bundle, error) {
	b := r.bundle
	if b.revisions[revision] == nil {
		loaded, err := r.config.Store.LoadRevision(r.ctx, b.name, revision, r.config.Constants)
		if err != nil {
			return nil, err
		}
		b.revisions[revision] = loaded
	}
	return b.revisions[revision], nil
}

// assign tells the controller what a record says.
func (r *review) assign(record rollout.Record, runsRules, paused bool) (err error) {
	b := r.bundle
	a := controller.Assignment{Rules: runsRules, Paused: paused}
	if a.Stable, err = r.load(record.Stable); err != nil {
		return err
	}
	if runsRules && record.Phase == rollout.RollingOut {
		if a.Next, err = r.load(record.Next); err != nil {
			return err
		}
		a.Moved = record.Moved
		a.Wave = record.Wave
	}
	r.config.Controller.Assign(a)
	b.assignment = &a
	b.view.CompareAndSwap(nil, &view{})
	for revision := range b.revisions {
		if revision != record.Stable && revision != record.Next && revision != r.filesRevision() {
			delete(b.revisions, revision)
		}
	}
	return nil
}

// filesRevision returns the revision that the files give, or "".
func (r *review) filesRevision() string {
	if r.files != nil {
		return r.files.Revision
	}
	return ""
}

// publish shows how the review ended.
func (r *review) publish(err error) {
	b := r.bundle
	v := &view{err: err, isReleased: err == nil && b.state == nil && r.news.files == nil}
	if b.state != nil {
		v.summary = b.state.Summary()
	}
	if files := r.news.files; err == nil && files != nil {
		v.err = files.Err
	}
	last := b.view.Swap(v)
	if v.isReleased && (last == nil || !last.isReleased) {
		b.director.wakeAll() // its overlays go now
	}
	if err == nil || (last != nil && last.err != nil && last.err.Error() == err.Error()) {
		return
	}
	b.log.Error("cannot tell which revision is to run; trying again", zap.Error(err))
	r.config.Controller.Tell(r.ctx, b.name, plan.Event{Warning: true, Reason: "BundleFailed", Message: err.Error()})
}

// reminderDelay gathers the changes of many objects into one review.
const reminderDelay = 250 * time.Millisecond

// reminder is the task that wakes a bundle a moment after its objects have changed.
type reminder struct {
	bundle *bundle
	isSet  atomic.Bool
}

func (m *reminder) set() {
	if config := m.bundle.config; !m.isSet.Swap(true) {
		config.Controller.Schedule(m, config.Clock.Now().Add(reminderDelay))
	}
}

// Share implements queue.Task.
func (m *reminder) Share() queue.Share { return m.bundle.Share() }

// Run implements queue.Task.
func (m *reminder) Run(context.Context, *queue.Worker) {
	m.isSet.Store(false)
	m.bundle.wake()
}
