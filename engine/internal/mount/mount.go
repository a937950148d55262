// Package mount notices when files may have changed, whether an editor, a
// deployment tool or the kubelet changed them.
package mount

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.uber.org/zap"
)

// timing says when changed is called.
type timing struct {
	quiet    time.Duration // this long after the last event
	maxDelay time.Duration // but at most this long after the first
	poll     time.Duration // and at least this often
}

// Watch calls changed whenever something in paths may have changed, until ctx
// ends; then it returns nil. A path is a file, or a folder whose subfolders
// are watched too, and need not exist yet.
//
// changed is called once as soon as the watches are in place, so an edit just
// before Watch is not missed; shortly after each burst of events; and every ten
// seconds regardless. It is never called concurrently, and is expected to find
// out cheaply that nothing changed. Without inotify, Watch only polls.
func Watch(ctx context.Context, paths []string, log *zap.Logger, changed func()) error {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		full, err := filepath.Abs(path)
		if err != nil {
			return fmt.Errorf("watch %s: %w", path, err)
		}
		absolute[i] = full
	}
	w := &watcher{paths: absolute, log: log}
	if notify, err := fsnotify.NewWatcher(); err != nil {
		log.Warn("file events are unavailable; polling instead", zap.Error(err))
	} else {
		defer func() { _ = notify.Close() }()
		w.notify = notify
		w.events = notify.Events
		w.errors = notify.Errors
	}
	w.run(ctx, timing{quiet: 100 * time.Millisecond, maxDelay: time.Second, poll: 10 * time.Second}, changed)
	return nil
}

func (w *watcher) run(ctx context.Context, t timing, changed func()) {
	due := time.NewTimer(0)
	defer due.Stop()
	var deadline time.Time // of the current burst; zero between bursts
	debounce := func() {
		if deadline.IsZero() {
			deadline = time.Now().Add(t.maxDelay)
		}
		due.Reset(min(t.quiet, time.Until(deadline)))
	}
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.events:
			if w.matters(event.Name) {
				debounce()
			}
		case err := <-w.errors:
			// Usually an overflow. Whatever was lost, looking again makes up for it.
			w.log.Debug("file events were lost", zap.Error(err))
			debounce()
		case <-due.C:
			// Watching before reading leaves no moment in which a change goes unseen.
			w.sync()
			changed()
			deadline = time.Time{}
			due.Reset(t.poll)
		}
	}
}
