package sink

import "time"

// Need is what a receiver needs to be up to date again.
type Need int

// The needs.
const (
	// NeedsSnapshot follows a snapshot that was withdrawn.
	NeedsSnapshot Need = iota
	// NeedsEverything follows records that were dropped: each object again, and a snapshot.
	NeedsEverything
)

// debt is one Need of the receiver. Meeting it is costly and may well fail
// again, so each time in a row it falls due twice as late.
type debt struct {
	need   Need
	due    time.Time // zero while nothing is owed
	delay  time.Duration
	paidAt time.Time
}

// Missed tells the sink that records which were meant for it have not been sent.
func (s *Sink) Missed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owe(&s.owedEverything)
}

// owe notes a loss. The caller holds s.mu.
func (s *Sink) owe(d *debt) {
	if !d.due.IsZero() || s.cfg.Once {
		return
	}
	if time.Since(d.paidAt) > max(s.timing.forgiveAfter, 2*d.delay) {
		d.delay = 0
	}
	d.delay = min(max(2*d.delay, s.timing.minCatchUp), s.timing.maxCatchUp)
	d.due = time.Now().Add(d.delay)
	s.wakeDispatcher()
}

// catchUp asks for what is due, once the sink can take it. Its result, unless nil, fires when more is.
func (s *Sink) catchUp() <-chan time.Time {
	s.mu.Lock()
	ask := s.cfg.CatchUp
	var needs []Need
	var next time.Time
	for _, d := range []*debt{&s.owedEverything, &s.owedSnapshot} {
		switch {
		case d.due.IsZero() || ask == nil || !s.cfg.hasDestination() || s.retrying > 0 || s.overHalfFull() || s.closed():
			// Any of these ends with the dispatcher being woken.
		case !time.Now().Before(d.due):
			d.due = time.Time{}
			d.paidAt = time.Now()
			needs = append(needs, d.need)
		case next.IsZero() || d.due.Before(next):
			next = d.due
		}
	}
	s.mu.Unlock()

	for _, need := range needs {
		ask(need)
	}
	if next.IsZero() {
		return nil
	}
	return time.After(time.Until(next))
}
