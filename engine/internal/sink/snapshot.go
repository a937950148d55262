package sink

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"go.uber.org/zap"
)

// Snapshot is records that list what exists at one moment, so that a receiver
// can remove whatever else it has. For that to be right, nothing that happened
// later may overtake them, and none may follow one that was lost.
//
// So a snapshot holds up the records behind it. In return it is not retried for
// long: it is withdrawn, counts as never sent, and the sink asks for a new one.
type Snapshot struct {
	sink     *Sink
	answered func(json.RawMessage)
	finished chan struct{}

	// Guarded by the sink's lock.
	records    []json.RawMessage // those still to be delivered
	superseded bool
}

// BeginSnapshot takes a place among the records, and must be called before
// anything is listed. Nothing that is sent later is delivered until Finish.
// answered, if set, is given the receiver's answer to a stream.
func (s *Sink) BeginSnapshot(answered func(json.RawMessage)) *Snapshot {
	snap := &Snapshot{sink: s, answered: answered, finished: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed() {
		return snap
	}
	if older := s.queue.waiting; older != nil {
		older.superseded = true
		s.withdraw(older)
	}
	s.queue.waiting = snap
	s.queue.push(&item{snapshot: snap, accepted: time.Now()})
	s.wakeDispatcher()
	return snap
}

// Finish gives a snapshot its records, which the caller must not modify afterwards. It must be called once.
func (snap *Snapshot) Finish(records []json.RawMessage) {
	defer close(snap.finished)
	s := snap.sink
	s.mu.Lock()
	defer s.mu.Unlock()
	if snap.superseded || s.closed() {
		return
	}
	size := sizeOf(records)
	if s.bytes+size > s.cfg.BufferBytes+reserveBytes {
		s.log.Warn("the sink's buffer has no room for a snapshot; a new one will follow", zap.Int("bytes", size))
		s.owe(&s.owedSnapshot)
		return
	}
	snap.records = records
	s.stats.Accepted += uint64(len(records))
	s.stats.Buffered += len(records)
	s.bytes += size
}

// withdraw takes back what is left of a snapshot. The caller holds s.mu.
func (s *Sink) withdraw(snap *Snapshot) {
	s.stats.Accepted -= uint64(len(snap.records))
	s.stats.Buffered -= len(snap.records)
	s.bytes -= sizeOf(snap.records)
	snap.records = nil
}

// deliverSnapshot returns once a snapshot is delivered or withdrawn, or ctx has ended.
func (s *Sink) deliverSnapshot(ctx context.Context, snap *Snapshot) {
	select {
	case <-snap.finished:
	case <-ctx.Done():
		return
	}
	s.mu.Lock()
	cfg := s.cfg
	records := snap.records
	s.mu.Unlock()
	if len(records) == 0 {
		return
	}

	// It goes to one destination, whole. One that takes its place is owed a new snapshot anyway.
	f := s.sendSnapshot(ctx, cfg, snap, records)
	s.update(ctx, func() {
		s.withdraw(snap)
		if f != nil {
			s.log.Warn("the sink cannot deliver a snapshot; a new one will follow", zap.String("reason", s.safe(f)))
			s.owe(&s.owedSnapshot)
		}
		s.snapshotFailed = f != nil
	})
}

func (s *Sink) sendSnapshot(ctx context.Context, cfg *Config, snap *Snapshot, records []json.RawMessage) *failure {
	if cfg.Stream != nil {
		f := s.tryBriefly(ctx, func() *failure { return stream(ctx, s.client, cfg, records, snap.answered) })
		if f == nil {
			s.delivered(ctx, snap, len(records))
		}
		return f
	}
	most := cfg.BatchSize
	for len(records) > 0 {
		part := firstBatch(records, most, cfg.BatchBytes)
		f := s.tryBriefly(ctx, func() *failure { return s.attempt(ctx, cfg, part) })
		switch {
		case f == nil:
			s.delivered(ctx, snap, len(part))
			records = records[len(part):]
		case f.remedy == split && len(part) > 1:
			most = len(part) / 2
		default:
			return f
		}
	}
	return nil
}

// delivered counts a snapshot's first records.
func (s *Sink) delivered(ctx context.Context, snap *Snapshot, count int) {
	s.update(ctx, func() {
		s.stats.Delivered += uint64(count)
		s.stats.Buffered -= count
		s.bytes -= sizeOf(snap.records[:count])
		snap.records = snap.records[count:]
	})
}

// snapshotAttempts is how often one request of a snapshot is made, if its failures come quickly.
const snapshotAttempts = 3

func (s *Sink) tryBriefly(ctx context.Context, attempt func() *failure) *failure {
	began := time.Now()
	for attempts := 1; ; attempts++ {
		f := attempt()
		if f == nil || f.remedy != retry || attempts == snapshotAttempts || time.Since(began)+f.retryAfter > s.timing.stall {
			return f
		}
		select {
		case <-time.After(f.retryAfter + time.Duration(attempts)*s.timing.minBackoff):
		case <-ctx.Done():
			return f
		}
	}
}

// firstBatch returns as many of the first records as fit, and at least one.
func firstBatch(records []json.RawMessage, maxLen, maxBytes int) []json.RawMessage {
	records = records[:min(len(records), maxLen)]
	bytes := 0
	over := slices.IndexFunc(records, func(record json.RawMessage) bool {
		bytes += len(record)
		return bytes > maxBytes
	})
	if over < 0 {
		return records
	}
	return records[:max(over, 1)]
}

func sizeOf(records []json.RawMessage) int {
	size := 0
	for _, record := range records {
		size += len(record)
	}
	return size
}
