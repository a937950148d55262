package controller

import (
	"context"
	"errors"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

// serverPatience is how long an API server works on a request, by default, before it gives up.
const serverPatience = time.Minute

// doubt is a write that has failed, and may have been stored all the same.
type doubt struct {
	intent decide.Intent
	runner *runner
	// lateUntil is until when it may still come to be stored. It is zero if the server has refused it, and outside the line,
	// where no write is sent again behind its parent's back.
	lateUntil time.Time
}

// doubts are resolved before the next pass, since a rule that counts objects would otherwise make one too many, or
// overlook one. The line has those of all its passes, and any other object its own.
type doubts []doubt

func (ds *doubts) resolve(reads *world.Reads) error {
	for len(*ds) > 0 {
		if err := (*ds)[0].resolve(reads); err != nil {
			return err
		}
		*ds = (*ds)[1:]
	}
	return nil
}

// doubtingGate keeps a doubt for the writes in this cluster that fail.
type doubtingGate struct {
	pass.Gate
	visit *visit
}

func (g doubtingGate) Submit(intent decide.Intent) (decide.Result, error) {
	result, err := g.Gate.Submit(intent)
	v := g.visit
	b := v.runner.bundle
	_, isHeld := errors.AsType[*decide.Hold](err)
	if err == nil || isHeld || intent.Target.In != b.config.World.Host {
		return result, err
	}
	d := doubt{intent: intent, runner: v.runner}
	switch {
	case v.runner.key.serial:
		if isDecision(intent) && mayBeUnderWay(err) {
			d.lateUntil = b.config.Clock.Now().Add(serverPatience)
		}
		b.line.doubts = append(b.line.doubts, d)
	case !v.rule.Observes() && isDecision(intent) && isUnanswered(err) && isInSource(v.rule.Revision.Bundle, intent.Target):
		v.state.doubts = append(v.state.doubts, d)
	}
	return result, err
}

func isDecision(intent decide.Intent) bool {
	return intent.Verb == decide.Create || intent.Verb == decide.Apply || intent.Verb == decide.Patch
}

// isInSource reports whether an expression could read an object from a cache.
func isInSource(b *rules.Bundle, t cluster.Target) bool {
	return slices.ContainsFunc(b.Sources, func(s *rules.Source) bool { return s.Read && !s.Live && s.Covers(t.APIVersion, t.Kind) })
}

// isUnanswered tells a broken connection, a timeout or a server's fault from a clear no.
func isUnanswered(err error) bool {
	if status, isAnswer := errors.AsType[*apierrors.StatusError](err); isAnswer {
		return status.ErrStatus.Code >= http.StatusInternalServerError
	}
	return !errors.Is(err, decide.ErrStale) && !errors.Is(err, decide.ErrShut)
}

// storageTrouble is how the server words a write that it has handed to etcd, and heard no more of.
var storageTrouble = regexp.MustCompile(`request timed out|leader changed|context deadline exceeded|code = Unavailable`)

// mayBeUnderWay reports whether a request may be stored after it has failed.
func mayBeUnderWay(err error) bool {
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer {
		_, isNetwork := errors.AsType[net.Error](err)
		return isNetwork || errors.Is(err, context.DeadlineExceeded)
	}
	code, message := status.ErrStatus.Code, status.ErrStatus.Message
	if strings.Contains(message, "webhook") {
		return false // it has not got as far as etcd
	}
	return code == http.StatusBadGateway || code == http.StatusGatewayTimeout || apierrors.IsServerTimeout(err) ||
		(code == http.StatusInternalServerError && storageTrouble.MatchString(message))
}

// resolve has the caches show what has become of a write. One that may be under way is sent again:
// each copy holds only for the object as it was, so once either is stored the other can change nothing.
func (d doubt) resolve(reads *world.Reads) error {
	found, err := reads.CatchUpOn(d.intent.Target)
	if !d.runner.key.serial && (apierrors.IsForbidden(err) || apierrors.IsNotFound(err)) {
		return nil // the right or the kind is gone, which the pass reports
	}
	if err != nil || !reads.Now().Before(d.lateUntil) || !isSameVersion(found, d.intent.Live) {
		return err
	}
	again := d.intent
	again.Quota = nil
	again.History = nil
	r := d.runner
	_, err = r.bundle.config.Outlet.Open(gate.Options{Requests: reads, Log: r.log, Count: r.countWrite}).Submit(again)
	if errors.Is(err, decide.ErrStale) {
		_, err = reads.CatchUpOn(d.intent.Target)
	}
	return err
}

func isSameVersion(a, b *object.Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Version == b.Version
}
