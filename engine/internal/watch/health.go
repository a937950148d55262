package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine/internal/cluster"
)

var (
	// ErrFilling is the error of a cache that has not synced, with no known cause.
	ErrFilling = errors.New("has not been listed yet")
	// ErrBehind is in the error of a cache that has synced, but no longer follows the server.
	ErrBehind = errors.New("is out of date")
)

// Decided reports whether the cache has synced, failed or missed its deadline.
func (c *Cache) Decided() bool {
	select {
	case <-c.decided:
		return true
	default:
		return false
	}
}

// Err says why the cache does not show what the server has, or is nil.
func (c *Cache) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.errLocked()
}

func (c *Cache) errLocked() error {
	switch {
	case c.synced && c.failure == nil:
		return nil
	case c.synced:
		return fmt.Errorf("the list of %s %w: %w", c.Resource.GroupResource(), ErrBehind, c.failure)
	case c.failure != nil:
		return c.failure
	}
	return fmt.Errorf("%s %w", c.Resource.GroupResource(), ErrFilling)
}

// Failing reports whether a list or a watch has failed, and no watch has been opened since.
func (c *Cache) Failing() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure != nil
}

// failed notes the error of a list or a watch.
func (c *Cache) failed(ctx context.Context, err error) {
	if ctx.Err() != nil || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return // no fault: the informer stops, or lists again at once
	}
	err = cluster.Explain(err, c.Resource, c.Namespace, "list", "watch")

	c.mu.Lock()
	defer c.mu.Unlock()
	// An outage has many errors, which name ports and versions. Its first one stays, so that the messages in statuses do.
	if c.failure != nil && apierrors.ReasonForError(c.failure) == apierrors.ReasonForError(err) {
		return
	}
	c.failure = err
	// A kind that has just been removed is no fault either: discovery is about to stop this watch.
	if !apierrors.IsNotFound(err) {
		c.log.Warn("cannot watch; trying again", zap.Error(err))
	}
	c.decideLocked()
}

// recovered notes that the store has the server's objects, and that a watch keeps it so.
func (c *Cache) recovered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure == nil {
		return
	}
	c.wakeWaiters()
	c.failure = nil
	c.log.Info("watching again")
}

// awaitSync waits until the first list has been passed on. Readers wait for that while patience lasts.
func (c *Cache) awaitSync(ctx context.Context, synced <-chan struct{}, patience time.Duration) {
	deadline, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-synced:
	case <-deadline.Done():
		c.mu.Lock()
		c.decideLocked()
		c.mu.Unlock()
	}
	select {
	case <-synced:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.synced = true
		c.decideLocked()
	case <-ctx.Done():
	}
}

// decideLocked ends the wait for the cache to fill, and wakes those who wait for news of it.
func (c *Cache) decideLocked() {
	c.wakeWaiters()
	if !c.Decided() {
		close(c.decided)
	}
}
