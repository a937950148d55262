package pass

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// submitChange submits a patch or a mark, unless another bundle of the installation would undo it.
func (p *pass) submitChange(w *work, intent decide.Intent) (decide.Result, error) {
	if intent.Verb != decide.Leave && p.in.StepOf != nil {
		if err := p.checkClash(intent); err != nil {
			return intent.Untouched(), err
		}
	}
	return p.submitFor(w, intent)
}

func (p *pass) checkClash(intent decide.Intent) error {
	t := intent.Target
	var fresh *object.Object // only the server is sure to tell who holds which field
	for _, claim := range intent.Live.Claims(t.Cluster) {
		if claim.Bundle() == p.parent.Lineage.Bundle.Name {
			continue
		}
		step := p.in.StepOf(claim)
		if step == nil || step.Update == rules.UpdateNever {
			continue
		}
		if fresh == nil {
			var err error
			if fresh, err = p.reads.Fetch(t); err != nil || fresh == nil {
				return cmp.Or(err, decide.ErrStale)
			}
		}
		manager := object.Manager
		remedy := "change it with an Overlay"
		if claim.Mark {
			manager = claim.Manager(t.Ref)
			remedy = "let only one of them set it"
		}
		if path := fresh.Applied(manager).Clash(withoutInitial(intent.Body, step), fresh.Object); path != nil {
			return fmt.Errorf("%s of %s is set otherwise by step %q of %s; %s", strings.Join(path, "."), t.Ref, claim.Step, claim.Rule, remedy)
		}
	}
	return nil
}

// checkRival refuses to take a child over from a rule that would take it back.
func (p *pass) checkRival(s *rules.Step, t cluster.Target, live *object.Object) error {
	if p.in.StillNamed == nil {
		return nil
	}
	for _, claim := range live.Claims(t.Cluster) {
		isRival := !claim.Mark && claim.Parent == p.parent.Key && claim.Rule != p.parent.Lineage.ID
		isShared := claim.Shared && s.Shared
		if isRival && !isShared && p.in.StillNamed(decide.Child{Target: t, Object: live, Claim: claim}) {
			return fmt.Errorf("%s belongs to step %q of %s, which names it too; rename one of them, or make both shared", t.Ref, claim.Step, claim.Rule)
		}
	}
	return nil
}

// withoutInitial returns a body less the fields that a step leaves to others.
func withoutInitial(body map[string]any, step *rules.Step) map[string]any {
	for _, path := range step.Initial {
		var removal any
		for _, key := range slices.Backward(path) {
			removal = map[string]any{key: removal}
		}
		if patch, isMap := removal.(map[string]any); isMap {
			body = object.Merge(body, patch)
		}
	}
	return body
}
