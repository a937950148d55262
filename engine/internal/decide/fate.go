package decide

// Whether a claim ends, and so whether a child is deleted, is decided here and
// nowhere else. Only a positive answer ends one: whatever is unknown stays.

// Fate is what becomes of a claim.
type Fate string

// The fates.
const (
	// Stay leaves the object and its claim as they are.
	Stay Fate = "stay"
	// Renew leaves the object, and brings its claim up to date.
	Renew Fate = "renew"
	// End takes a mark off, leaves a shared child to its other parents, and deletes any other.
	End Fate = "end"
	// Abandon leaves the object for good, or for the next parent of the name.
	Abandon Fate = "abandon"
	// AwaitParent leaves the object for now, since its parent may yet be restored too.
	AwaitParent Fate = "await parent"
)

// ParentState is what is known of the object that has the name in a claim.
type ParentState string

// The states of a parent.
const (
	// Living says that the rule's steps have just run for it.
	Living ParentState = "living"
	// Finalized says that it is being deleted, and that finalize is done.
	Finalized ParentState = "finalized"
	// Unwatched says that the server has it, and that the rule does not select it.
	Unwatched ParentState = "unwatched"
	// Gone says that the server has just said that there is none.
	Gone ParentState = "gone"
)

// Interest is whether an object is wanted.
type Interest string

// The degrees of interest.
const (
	// Unwanted says that all that could name the object has run to its end, or is off, and has not named it.
	Unwanted Interest = ""
	// Unknown says that something that could name it has failed, waits or is blocked.
	Unknown Interest = "unknown"
	// Wanted says that it is named.
	Wanted Interest = "wanted"
)

// Facts are all that the fate of one claim depends on.
type Facts struct {
	Parent ParentState
	// Orphaning says that the parent in the claim was, or is being, deleted so that its dependents stay.
	Orphaning bool
	// Ordered says that the rule takes its children down itself, in order.
	Ordered bool

	// Mark, Shared and Owned are as in the claim. Keep is as in its step, or in the claim if there is no step.
	Mark, Shared, Owned, Keep bool
	// Retain is as in the claim's step.
	Retain bool
	// Collected says that the object has an owner reference to the parent in the claim.
	Collected bool
	// Restored says that the object has lately been created by someone else, with the claim already on it.
	Restored bool
	// Stranded says that the child holds data, and was made by a revision whose rollout did not end.
	Stranded bool
	// Foreign says that another installation has made the mark.
	Foreign bool

	// Inherited says that the claim is that of an earlier parent of the name, and SeenToGo that this process saw that one go.
	Inherited, SeenToGo bool
	// Outdated says that the claim is inherited, or names the rule as it was called before.
	Outdated bool
	// Interest is that of the parent's steps. For a mark, Wanted means this very claim.
	Interest Interest
}

// Decide returns the fate of a claim, and for End the reason.
func (f Facts) Decide() (fate Fate, why string) {
	if f.Mark {
		return f.ofMark()
	}
	switch f.Parent {
	case Living:
		return f.underLivingParent()
	case Finalized:
		return f.underFinalizedParent()
	case Gone:
		return f.withoutParent()
	}
	if f.Orphaning && f.isLoose() {
		return Abandon, ""
	}
	return Stay, ""
}

// Doomed reports whether an inherited child goes with the parent that made it, rather than passing to the next.
func (f Facts) Doomed() bool {
	if !f.Inherited || f.Restored || f.Shared {
		return false
	}
	return f.Collected || (f.SeenToGo && f.isLoose() && !f.Orphaning)
}

// isLoose reports whether it is for operon, not the garbage collector, to end the claim when the parent goes.
func (f Facts) isLoose() bool {
	return !f.Keep && (f.Shared || (!f.Owned && !f.Collected))
}

func (f Facts) ofMark() (Fate, string) {
	switch {
	case f.Parent == Living && f.Interest != Unwanted, f.Parent == Unwatched && f.Foreign:
		return Stay, ""
	case f.Parent == Gone && f.Restored:
		return AwaitParent, ""
	}
	return End, "the mark is no longer wanted"
}

func (f Facts) underLivingParent() (Fate, string) {
	switch {
	case f.Doomed() && f.Collected:
		return Stay, ""
	case f.Doomed():
		return End, "its parent is gone"
	case f.Interest == Wanted:
		return Stay, ""
	case f.Interest == Unwanted && !f.Keep && !f.Stranded:
		return End, "no step names it any more"
	case f.Outdated, f.Retain && f.Collected:
		return Renew, ""
	}
	return Stay, ""
}

func (f Facts) underFinalizedParent() (Fate, string) {
	switch {
	case f.Orphaning && f.isLoose():
		return Abandon, ""
	case f.Orphaning, f.Keep:
		return Stay, ""
	case f.Shared && f.Collected:
		return Stay, "" // like any owned child, it stays for as long as the parent is held
	case f.isLoose(), f.Collected && f.Ordered && !f.Inherited:
		return End, "its parent is being deleted"
	}
	return Stay, ""
}

func (f Facts) withoutParent() (Fate, string) {
	switch {
	case !f.isLoose():
		return Stay, ""
	case f.Orphaning:
		return Abandon, ""
	case f.Restored:
		return AwaitParent, ""
	}
	return End, "its parent is gone"
}
