package webhook

import (
	"context"
	"time"
)

const (
	// A replica that is told to stop goes on answering for this long, if there is another to take over.
	// Nodes learn only within some seconds that a pod has left a Service.
	serviceDrain = 10 * time.Second
	urlDrain     = 3 * time.Second

	// A write that is not stored after this long has likely been refused, and a stop waits so long for such writes to lapse.
	overdue         = time.Second
	overduePatience = 15 * time.Second
)

// Draining reports whether Drain has begun to send callers elsewhere.
func (s *Server) Draining() bool { return s.draining.Load() }

// Drain prepares a stop, if another replica can take over. It returns once callers have had the time to move
// there, and the next leader can see all that this one has decided. Hooks must work until then.
func (s *Server) Drain(ctx context.Context) {
	view, _ := s.view()
	if _, _, err := s.listener.Endpoint(); err != nil || len(view.Others) == 0 {
		return
	}
	s.options.Log.Info("handing admission over to the other replicas")
	s.draining.Store(true)
	s.listener.Drain()
	pause := serviceDrain
	if s.options.URL != "" {
		pause = urlDrain
	}
	s.wait(ctx, pause)
	// New requests wait from the resignation on. So that comes once no write is left that may never be stored.
	patient, cancel := context.WithTimeout(ctx, overduePatience)
	defer cancel()
	s.awaitSettled(patient, overdue)
	s.resigned.Store(true)
	s.awaitSettled(ctx, 0)
}

func (s *Server) awaitSettled(ctx context.Context, age time.Duration) {
	for s.anyHook(func(h Hook) bool { return h.Unsettled != nil && h.Unsettled(age) }) && ctx.Err() == nil {
		s.wait(ctx, retryPause/4)
	}
}

func (s *Server) wait(ctx context.Context, d time.Duration) {
	select {
	case <-s.options.Clock.After(d):
	case <-ctx.Done():
	}
}
