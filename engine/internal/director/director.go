// Package director says which revision of each bundle runs. On the leader it compares the
// files with the last good revision, has new ones rehearsed, and takes them through their waves.
// It keeps all that in the store, and on every replica tells the controller what the store says.
package director

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/controller"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// Config is what a director works with.
type Config struct {
	Controller *controller.Controller
	World      *world.World
	Outlet     *gate.Outlet
	Ledger     ledger.Ledger
	Store      store.Store
	Clock      clock.PassiveClock
	Log        *zap.Logger
	// Constants are what a stored revision is loaded with.
	Constants rules.Options
	// Immediate runs every revision at once. Otherwise Deadline is that of a wave, unless the bundle has its own.
	Immediate bool
	Deadline  time.Duration
}

// Files is what one bundle's files give: a revision, or an error.
type Files struct {
	Name, Path string
	Bundle     *rules.Bundle
	Err        error
}

func (f *Files) same(other *Files) bool {
	if f.Bundle != nil && other.Bundle != nil {
		return f.Path == other.Path && f.Bundle.Revision == other.Bundle.Revision
	}
	return *f == *other
}

// Director directs any number of bundles.
type Director struct {
	config    Config
	leading   atomic.Bool
	approvals atomic.Pointer[object.Object]

	mu      sync.Mutex // guards the rest; a bundle's own is taken after it
	bundles map[string]*bundle
	// paths has, by path, the name of each bundle that was stored at the start.
	paths    map[string]string
	hasFiles bool // SetFiles has been called
	unwatch  []func()
}

// New returns a director that does nothing until Start.
func New(config Config) *Director {
	return &Director{config: config, bundles: map[string]*bundle{}, paths: map[string]string{}}
}

// Start reads which bundles are stored, and follows the store from then on. After an error it may be called again.
func (d *Director) Start(ctx context.Context) error {
	states, err := d.config.Store.States(ctx)
	if err != nil && !errors.Is(err, store.ErrUnreadable) { // that is one bundle's trouble, which it will report
		return err
	}
	d.mu.Lock()
	for _, state := range states {
		d.bundleLocked(state.Bundle)
		if state.Rollout.Stable != "" {
			d.paths[state.Status.Path] = state.Bundle
		}
	}
	d.mu.Unlock()

	unwatch := []func(){
		d.config.World.Follow(d.config.Store.StateSelection(), d.noticeState),
		d.config.World.Follow(d.config.Store.ApprovalsSelection(), d.noticeApprovals),
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unwatch = unwatch
	return nil
}

// Close ends the watches. The controller has stopped.
func (d *Director) Close() {
	d.mu.Lock()
	unwatch := d.unwatch
	d.mu.Unlock()
	for _, stop := range unwatch {
		stop()
	}
	for _, b := range d.all() {
		b.reader.Close()
	}
}

// StoredName returns the name of the bundle that was last loaded from a path, or "".
func (d *Director) StoredName(path string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.paths[path]
}

// SetFiles says what the files of all bundles give now. No two have the same name.
func (d *Director) SetFiles(all []Files) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.config.Clock.Now()
	for _, files := range combine(all) {
		d.bundleLocked(files.Name).setFiles(&files, now, !d.hasFiles)
	}
	for name, b := range d.bundles {
		if !slices.ContainsFunc(all, func(f Files) bool { return f.Name == name }) {
			b.loseFiles(all, now)
		}
	}
	d.hasFiles = true
	d.wakeAllLocked() // one bundle's files can decide about another's layers
}

// Lead lets the director decide, and the rules run.
func (d *Director) Lead() {
	d.leading.Store(true)
	d.wakeAll()
}

// Changed says that a bundle's objects fare differently. It does not block.
func (d *Director) Changed(name string) {
	d.mu.Lock()
	b := d.bundles[name]
	d.mu.Unlock()
	if b != nil && d.leading.Load() {
		b.reminder.set()
	}
}

func (d *Director) noticeState(e watch.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	b := d.bundleLocked(store.BundleOf(e.Object))
	b.noticeState(e)
	if d.hasFiles { // until then every bundle would seem to be missing
		b.wake()
	}
}

func (d *Director) noticeApprovals(e watch.Event) {
	if e.Deleted {
		d.approvals.Store(nil)
		return
	}
	d.approvals.Store(e.Object)
	d.wakeAll()
}

func (d *Director) wakeAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wakeAllLocked()
}

func (d *Director) wakeAllLocked() {
	if !d.hasFiles {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(d.bundles)) {
		d.bundles[name].wake()
	}
}

func (d *Director) bundleLocked(name string) *bundle {
	if d.bundles[name] == nil {
		d.bundles[name] = newBundle(d, name)
	}
	return d.bundles[name]
}

func (d *Director) all() (bundles []*bundle) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(d.bundles)) {
		bundles = append(bundles, d.bundles[name])
	}
	return bundles
}

// Starting says which bundle the controller has not been told about yet, or is nil.
func (d *Director) Starting() error {
	for _, b := range d.all() {
		if b.view.Load() == nil {
			return fmt.Errorf("bundle %q is starting", b.name)
		}
	}
	return nil
}

// Err says why the bundles that have nothing to run have not.
func (d *Director) Err() (err error) {
	for _, b := range d.all() {
		if v := b.view.Load(); v != nil && v.err != nil {
			err = errors.Join(err, fmt.Errorf("bundle %q: %w", b.name, v.err))
		}
	}
	return err
}
