package webhook

// A signal wakes one goroutine. Sends never block, and several count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (c signal) send() {
	select {
	case c <- struct{}{}:
	default:
	}
}
