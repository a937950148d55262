package controller

import (
	"context"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/gate"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/pass"
	"github.com/operon-dev/operon/engine/internal/world"
)

// serverPatience is how long an API server works on a request, by default, before it gives up.
const serverPatience = time.Minute

// doubt is a write of a pass in line that has failed, and may have been stored all the same.
type doubt struct {
	intent decide.Intent
	runner *runner
	// lateUntil is until when it may still come to be stored. It is zero if the server has refused it.
	lateUntil time.Time
}

// doubtingGate is the gate of a pass in line. It lets no write past the fence, and tells the line of those in this cluster that fail.
type doubtingGate struct {
	pass.Gate
	runner *runner
}

func (g doubtingGate) Submit(intent decide.Intent) (decide.Result, error) {
	b := g.runner.bundle
	isDecision := intent.Verb == decide.Create || intent.Verb == decide.Apply || intent.Verb == decide.Patch
	if isDecision && b.line.fence != fenceNeedless {
		b.line.fence = fenceCalledFor
		return intent.Untouched(), errUnfenced
	}
	result, err := g.Gate.Submit(intent)
	_, isHeld := errors.AsType[*decide.Hold](err)
	if err == nil || isHeld || intent.Target.In != b.config.World.Host {
		return result, err
	}
	d := doubt{intent: intent, runner: g.runner}
	if isDecision && mayBeUnderWay(err) {
		d.lateUntil = b.config.Clock.Now().Add(serverPatience)
	}
	b.line.doubts = append(b.line.doubts, d)
	return result, err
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
