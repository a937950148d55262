package sink

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"
)

// failure is why an attempt did not deliver, and what to do about it.
type failure struct {
	reason     string // has no URL, header or reply
	remedy     remedy
	retryAfter time.Duration // as the destination asked
}

type remedy int

const (
	// retry is for trouble that is none of the records' doing.
	retry remedy = iota
	// split is for records that cannot travel together. One that cannot travel alone never will.
	split
	// isolate is for a refusal that may be due to one record, or may meet them all.
	isolate
)

// maxRefusals is how many records in a row are refused alone before a receiver
// is taken to refuse everything. Its batches are then no longer searched for a culprit.
const maxRefusals = 8

// dispatch starts a sender for each batch as it falls due.
func (s *Sink) dispatch(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-s.startBatches(ctx):
		case <-s.catchUp():
		case <-s.wake:
		case <-ctx.Done():
		}
	}
}

// startBatches starts what is due. Its result, unless nil, fires when more is.
func (s *Sink) startBatches(ctx context.Context) <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ctx.Err() == nil && s.cfg.hasDestination() && s.queue.len > 0 && s.inFlight < s.cfg.Senders {
		wait := s.cfg.FlushAfter - time.Since(s.queue.head.accepted)
		if wait > 0 && !s.batchIsFull() && !s.closed() {
			return time.After(wait)
		}
		// A snapshot lets earlier requests end first, but does not wait for one that may never.
		snapshotMayGo := s.inFlight == 0 || s.retrying > 0
		b := s.queue.take(s.cfg.BatchSize, s.cfg.BatchBytes, snapshotMayGo)
		if b == nil {
			break
		}
		if s.inFlight == 0 {
			s.progress = time.Now()
		}
		s.inFlight++
		go s.send(ctx, b)
	}
	return nil
}

func (s *Sink) send(ctx context.Context, b *batch) {
	if b.snapshot != nil {
		s.deliverSnapshot(ctx, b.snapshot)
	} else {
		s.deliver(ctx, b, b.items)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight--
	s.queue.release(b)
	s.wakeDispatcher()
}

// deliver returns once some items of a batch are delivered or dropped, or ctx has ended.
func (s *Sink) deliver(ctx context.Context, b *batch, items []*item) {
	records := make([]json.RawMessage, len(items))
	for i, it := range items {
		records[i] = it.record
	}
	f := s.persist(ctx, records)
	if f != nil && len(items) > 1 && s.worthSplitting(f) {
		s.deliver(ctx, b, items[:len(items)/2])
		s.deliver(ctx, b, items[len(items)/2:])
		return
	}
	s.update(ctx, func() {
		s.stats.Buffered -= len(items)
		for _, it := range items {
			s.bytes -= it.size()
		}
		s.overflowing = s.overflowing && s.overHalfFull()
		if f != nil {
			s.drop(b, len(items), f)
			return
		}
		s.stats.Delivered += uint64(len(items))
		s.rejected = false
		s.refusals = 0
		b.partlyAccepted = true
	})
}

func (s *Sink) worthSplitting(f *failure) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f.remedy == split || (f.remedy == isolate && s.refusals < maxRefusals)
}

// drop gives records of a batch up. The caller holds s.mu.
func (s *Sink) drop(b *batch, count int, f *failure) {
	s.stats.Dropped += uint64(count)
	if !s.rejected {
		s.log.Warn("the sink is dropping records that cannot be delivered", zap.String("reason", s.safe(f)))
	}
	s.rejected = true
	if f.remedy != isolate {
		return
	}
	s.refusals++
	// A receiver that has refused a batch, taken a part of it, and refuses this record means the record.
	if count > 1 || !b.partlyAccepted {
		s.owe(&s.owedEverything)
	}
}

// persist repeats an attempt for as long as that may help, and returns the last outcome.
func (s *Sink) persist(ctx context.Context, records []json.RawMessage) *failure {
	backoff := s.timing.minBackoff
	retrying := false
	for ctx.Err() == nil {
		s.mu.Lock()
		cfg := s.cfg
		moved := s.moved
		s.mu.Unlock()
		closing := s.closing
		if s.closed() {
			closing = nil // Close cuts one pause short, not all of them
		}

		f := s.attempt(ctx, cfg, records)
		again := f != nil && f.remedy == retry && !cfg.Once
		s.update(ctx, func() {
			switch {
			case again && !retrying:
				s.beginRetrying(f)
			case retrying && !again:
				s.retrying--
			}
		})
		if !again {
			return f
		}
		retrying = true

		pause := backoff/2 + rand.N(backoff/2)
		backoff = min(2*backoff, s.timing.maxBackoff)
		if f.retryAfter > 0 {
			pause += min(f.retryAfter, s.timing.maxRetryAfter)
			closing = nil
		}
		select {
		case <-time.After(pause):
		case <-moved:
			backoff = s.timing.minBackoff
		case <-closing:
		case <-ctx.Done():
		}
	}
	return &failure{reason: "the sink is closed", remedy: retry}
}

// beginRetrying counts a batch whose first attempt has failed. The caller holds s.mu.
func (s *Sink) beginRetrying(f *failure) {
	if !s.refusing() {
		s.log.Warn("the sink is failing; buffering and retrying", zap.String("reason", s.safe(f)))
	}
	s.retrying++
	s.wakeDispatcher()
}

func (s *Sink) attempt(ctx context.Context, cfg *Config, records []json.RawMessage) *failure {
	if cfg.File != "" {
		return appendLines(cfg.File, records)
	}
	return post(ctx, s.client, cfg, records)
}

// update records the outcome of an attempt through change, which is called
// under s.mu. Once Close has closed the books, it does nothing.
func (s *Sink) update(ctx context.Context, change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	wasFailing := s.stats.Failing
	change()
	s.stats.Failing = s.refusing() || s.snapshotFailed
	if wasFailing && !s.stats.Failing {
		s.log.Info("the sink has stopped failing", zap.Uint64("droppedSoFar", s.stats.Dropped))
	}
	s.progress = time.Now()
	s.settled.fire()
}

// refusing reports whether records are not getting through. The caller holds s.mu.
func (s *Sink) refusing() bool { return s.retrying > 0 || s.rejected }

// safe returns a failure's reason for the log. It may name a host or a file, which can be secret too. The caller holds s.mu.
func (s *Sink) safe(f *failure) string {
	if s.cfg.Redact == nil {
		return f.reason
	}
	return s.cfg.Redact(f.reason)
}
