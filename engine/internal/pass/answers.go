package pass

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/operon-dev/operon/engine/internal/decide"
)

// answer is what came of a request. In a call with every, it stands for the same request until the period is over.
type answer struct {
	at    time.Time
	reply any
	err   error
}

// requestID tells requests apart, and holds none of their credentials.
type requestID [sha256.Size]byte

func idOf(intent decide.Intent) requestID {
	call := intent.Call
	return sha256.Sum256(fmt.Appendf(nil, "%#v", []any{intent.Target.Ref, call.Options.Subresource, call.Options.Method, call.URL, call.Headers, call.Body}))
}

// standingAnswer finds the answer that spares a request.
func (p *pass) standingAnswer(earlier map[requestID]answer, intent decide.Intent) (answer, bool) {
	if len(earlier) == 0 {
		return answer{}, false
	}
	a, found := earlier[idOf(intent)]
	return a, found && p.reads.Now().Before(a.at.Add(intent.Call.Every))
}

// keepAnswer hands an answer on to the next pass, and asks for a pass when its period is over.
func (p *pass) keepAnswer(intent decide.Intent, a answer) {
	if intent.Call.Every == 0 {
		return
	}
	kept := p.memory.answers[intent.Step]
	put(&kept, idOf(intent), a)
	put(&p.memory.answers, intent.Step, kept)
	if len(p.rule.Operations) == 0 {
		p.reads.WakeAt(a.at.Add(intent.Call.Every))
	}
}
