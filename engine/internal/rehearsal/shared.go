package rehearsal

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
)

// departures are the claims that would come off each shared child. Every parent is played on the
// cluster as it is, so none finds that it is the last: only together do they show the deletion.
type departures map[object.Ref]*departure

type departure struct {
	claims map[object.Claim]bool
	// isNew says that the old revision would leave one of them on.
	isNew bool
}

// add takes in one parent's performances, and returns the deletions of the children that it is the last to leave.
func (d departures) add(old, next *performance) (deletions []decide.Intent) {
	for _, c := range next.unshared {
		ref := c.Target.Unversioned()
		if d[ref] == nil {
			d[ref] = &departure{claims: map[object.Claim]bool{}}
		}
		gone := d[ref]
		gone.claims[c.Claim] = true
		isOld := slices.ContainsFunc(old.unshared, func(other decide.Child) bool { return other.Target.Unversioned() == ref })
		gone.isNew = gone.isNew || !isOld
		stays := func(claim object.Claim) bool { return !claim.Mark && !gone.claims[claim] }
		if gone.isNew && !slices.ContainsFunc(c.Object.Claims(c.Target.Cluster), stays) {
			deletions = append(deletions, decide.Intent{Verb: decide.Delete, Target: c.Target, Step: c.Claim.Step, Live: c.Object})
		}
	}
	return deletions
}
