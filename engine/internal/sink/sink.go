// Package sink delivers JSON records to a file or an HTTP endpoint, in batches,
// from a bounded buffer that never makes its producers wait.
//
// A record is delivered or counted as dropped. One whose acknowledgement was
// lost is sent again, so a receiver may see it twice. After a loss the sink asks
// its owner to bring the receiver up to date.
package sink

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Stats counts records. Accepted is always Delivered + Dropped + Buffered.
type Stats struct {
	Accepted  uint64 // every Send, and the records of snapshots that have not been withdrawn
	Delivered uint64
	Dropped   uint64
	Buffered  int  // waiting or in flight
	Failing   bool // a batch is being retried, or the latest batch or snapshot did not get through
}

// Sink is safe for concurrent use. It must be closed.
type Sink struct {
	log    *zap.Logger
	client *http.Client
	timing timing

	stop    context.CancelFunc // ends the dispatcher and every delivery
	wake    chan struct{}      // tells the dispatcher to look again
	closing chan struct{}      // closed by Close

	mu          sync.Mutex // guards the rest; no other lock is taken under it
	cfg         *Config    // replaced, never modified
	queue       queue
	stats       Stats
	bytes       int       // of the buffered records
	inFlight    int       // batches
	retrying    int       // batches
	rejected    bool      // the latest batch was dropped
	refusals    int       // in a row
	overflowing bool      // records were dropped since the buffer was last half empty
	progress    time.Time // of the latest answer, or when work began after a rest
	settled     signal    // fires when there may be room, or no point in waiting for it
	moved       signal    // fires when the destination changes

	snapshotFailed               bool // the latest one
	owedSnapshot, owedEverything debt
}

// signal wakes everyone who holds its current channel.
type signal chan struct{}

func (s *signal) fire() {
	close(*s)
	*s = make(signal)
}

// New starts a sink. A destination that cannot be used is reported through the
// log and Stats, and retried.
func New(cfg Config, log *zap.Logger) *Sink { return start(cfg, log, defaultTiming) }

func start(cfg Config, log *zap.Logger, t timing) *Sink {
	ctx, stop := context.WithCancel(context.Background())
	s := &Sink{
		// Only changes of state are logged, but a destination can flap.
		log: log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
			return zapcore.NewSamplerWithOptions(core, time.Minute, 5, 0)
		})),
		client:  newClient(),
		timing:  t,
		stop:    stop,
		wake:    make(chan struct{}, 1),
		closing: make(chan struct{}),
		cfg:     cfg.withDefaults(),
		queue:   queue{busy: map[string]*batch{}},
		settled: make(signal),
		moved:   make(signal),

		owedSnapshot:   debt{need: NeedsSnapshot},
		owedEverything: debt{need: NeedsEverything},
	}
	go s.dispatch(ctx)
	return s
}

// Configure changes a running sink. Buffered records stay, in order, even if
// the new buffer is smaller, and go to the new destination.
func (s *Sink) Configure(cfg Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.cfg.sameDestination(&cfg) {
		s.moved.fire()
	}
	s.cfg = cfg.withDefaults()
	s.settled.fire()
	s.wakeDispatcher()
}

// Send buffers a record, which the caller must not modify afterwards. Records
// of one key are delivered in order. Send never blocks: it drops and counts a
// record that does not fit, is not JSON, or comes after Close.
func (s *Sink) Send(key string, record json.RawMessage) { s.accept(key, record, false) }

// SendDeletion is Send for a record that cannot be made again, since its object
// is gone. It is held in a reserve when the buffer is full.
func (s *Sink) SendDeletion(key string, record json.RawMessage) { s.accept(key, record, true) }

func (s *Sink) accept(key string, record json.RawMessage, deletion bool) {
	it := &item{key: key, record: record, accepted: time.Now()}
	valid := json.Valid(record)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Accepted++
	switch {
	case s.closed():
		s.stats.Dropped++
	case !valid:
		s.stats.Dropped++
		s.log.Warn("dropped a record that is not JSON")
	case !s.hasRoom(it.size(), deletion):
		s.stats.Dropped++
		if it.size() <= s.cfg.BufferBytes {
			s.owe(&s.owedEverything)
		}
		if !s.overflowing {
			s.overflowing = true
			s.log.Warn("the sink's buffer has no room; dropping records", zap.Int("records", s.stats.Buffered), zap.Int("bytes", s.bytes))
		}
	default:
		s.stats.Buffered++
		s.bytes += it.size()
		s.queue.push(it)
		if s.inFlight < s.cfg.Senders && (s.queue.len == 1 || s.batchIsFull()) {
			s.wakeDispatcher()
		}
	}
}

func (s *Sink) hasRoom(size int, deletion bool) bool {
	if deletion {
		return s.bytes+size <= s.cfg.BufferBytes+reserveBytes
	}
	return s.stats.Buffered < s.cfg.Buffer && s.bytes+size <= s.cfg.BufferBytes
}

// WaitForRoom paces a bulk producer. It blocks only while the buffer is over
// half full and the destination is keeping up its end: not once it is failing,
// or has left its requests unanswered for five seconds.
func (s *Sink) WaitForRoom(ctx context.Context) {
	for ctx.Err() == nil {
		s.mu.Lock()
		patience := s.timing.stall
		if s.inFlight > 0 {
			patience -= time.Since(s.progress)
		}
		wait := s.overHalfFull() && s.cfg.hasDestination() && !s.refusing() && !s.closed() && patience > 0
		settled := s.settled
		s.mu.Unlock()
		if !wait {
			return
		}
		select {
		case <-ctx.Done():
		case <-settled:
		case <-time.After(patience):
		}
	}
}

// Stats returns the counts at one moment.
func (s *Sink) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// Close delivers what is buffered until ctx ends, and counts the rest as dropped.
func (s *Sink) Close(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed() {
		close(s.closing)
		s.wakeDispatcher()
	}
	for s.stats.Buffered > 0 && s.cfg.hasDestination() && ctx.Err() == nil {
		settled := s.settled
		s.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-settled:
		}
		s.mu.Lock()
	}
	// Senders are not awaited: a write to a full pipe cannot be interrupted.
	s.stop()
	s.client.CloseIdleConnections()
	left := s.stats.Buffered
	if left > 0 && s.cfg.hasDestination() {
		s.log.Warn("the sink closed before it could deliver everything", zap.Int("dropped", left))
	}
	s.stats.Dropped += uint64(left)
	s.stats.Buffered = 0
	s.bytes = 0
	s.queue.fifo = fifo{}
	s.settled.fire()
}

func (s *Sink) closed() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

func (s *Sink) wakeDispatcher() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Sink) overHalfFull() bool {
	return s.stats.Buffered > s.cfg.Buffer/2 || s.bytes > s.cfg.BufferBytes/2
}

// batchIsFull also holds at a quarter of the buffer, so that a buffer smaller
// than a batch is emptied before producers have to wait for it.
func (s *Sink) batchIsFull() bool {
	return s.queue.len >= min(s.cfg.BatchSize, s.cfg.Buffer/4) || s.queue.bytes >= min(s.cfg.BatchBytes, s.cfg.BufferBytes/4)
}
