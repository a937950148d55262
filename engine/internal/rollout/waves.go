package rollout

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"github.com/operon-dev/operon/rules"
)

// Each parent has a rank, which follows from its name alone. A wave is a few
// ranks, or all up to one. So a record stays small however many parents there
// are, and has a place for those that are created while it runs.

var defaultWaves = []rules.Wave{{Count: 1}, {Percent: 10}, {Percent: 50}}

// maxListed is the most parents that a wave lists one by one.
const maxListed = 1000

// Wave is the parents that are moved to the next revision together.
type Wave struct {
	// Ranks, in order, are those of its parents. If there are none, it has all up to UpTo.
	Ranks []uint64 `json:"ranks,omitempty"`
	UpTo  uint64   `json:"upTo,omitempty"`
}

func (w Wave) has(rank uint64) bool {
	_, isListed := slices.BinarySearch(w.Ranks, rank)
	return isListed || (len(w.Ranks) == 0 && rank <= w.UpTo)
}

// rankOf returns the rank of a parent's key. The rules without watch, whose key is empty, come last.
func rankOf(parent string) uint64 {
	if parent == "" {
		return math.MaxUint64
	}
	sum := sha256.Sum256([]byte(parent))
	return binary.BigEndian.Uint64(sum[:])
}

// Affected is a parent for which the next revision would delete, fail or restart something.
type Affected struct {
	Key    string
	Canary bool
	// Ailing says that it is not healthy as it is, or runs no pods, so that its wave would prove nothing.
	Ailing bool
}

func isSound(parent Affected) bool { return !parent.Ailing }

// planWaves divides the affected parents into waves. The others go along with whichever reaches their rank.
func planWaves(affected []Affected, reaches []rules.Wave) (waves []Wave) {
	if len(reaches) == 0 {
		reaches = defaultWaves
	}
	canaries, others := splitCanaries(affected)
	if len(canaries) > 0 {
		waves = append(waves, Wave{Ranks: ranksOf(canaries)})
	}
	// Unless a canary can show harm, some parents that can are picked to go before the rest.
	needsScouts := len(canaries) == 0 || (!slices.ContainsFunc(canaries, isSound) && slices.ContainsFunc(others, isSound))
	if first := reaches[0]; needsScouts && first.Percent != 100 {
		count := max(first.Of(len(affected))-len(canaries), 1)
		if count <= min(len(others), maxListed) {
			others = soundFirst(others)
			waves = append(waves, Wave{Ranks: ranksOf(others[:count])})
			others = others[count:]
		}
	}

	ranks := ranksOf(others)
	listed := len(affected) - len(others)
	reached := listed
	for _, reach := range reaches {
		if count := reach.Of(len(affected)); count > reached && count < len(affected) {
			waves = append(waves, Wave{UpTo: ranks[count-listed-1]})
			reached = count
		}
	}
	return append(waves, Wave{UpTo: math.MaxUint64})
}

func splitCanaries(affected []Affected) (canaries, others []Affected) {
	for _, parent := range affected {
		if parent.Canary && len(canaries) < maxListed {
			canaries = append(canaries, parent)
		} else {
			others = append(others, parent)
		}
	}
	return canaries, others
}

// soundFirst returns the sound parents and then the ailing ones, each by rank.
func soundFirst(parents []Affected) []Affected {
	ranks := map[string]uint64{}
	var sound, ailing []Affected
	for _, parent := range parents {
		ranks[parent.Key] = rankOf(parent.Key)
		if parent.Ailing {
			ailing = append(ailing, parent)
		} else {
			sound = append(sound, parent)
		}
	}
	byRank := func(a, b Affected) int { return cmp.Compare(ranks[a.Key], ranks[b.Key]) }
	slices.SortFunc(sound, byRank)
	slices.SortFunc(ailing, byRank)
	return append(sound, ailing...)
}

// ranksOf returns the parents' ranks in order.
func ranksOf(parents []Affected) (ranks []uint64) {
	for _, parent := range parents {
		ranks = append(ranks, rankOf(parent.Key))
	}
	slices.Sort(ranks)
	return ranks
}

// maxExcuses keeps a record well within a ConfigMap. Troubles beyond it are not excused.
const maxExcuses = 100_000

// Excuses are the troubles that parents had before their wave began, for which it does not wait. Each is stored as four bytes of a hash.
type Excuses []byte

func excuseOf(parent, trouble string) [4]byte {
	sum := sha256.Sum256([]byte(parent + "\n" + trouble))
	return [4]byte(sum[:4])
}

// With returns the excuses and one more. Like append, it may reuse their room.
func (e Excuses) With(parent, trouble string) Excuses {
	if len(e) >= 4*maxExcuses {
		return e
	}
	excuse := excuseOf(parent, trouble)
	return append(e, excuse[:]...)
}

// Lookup returns a function that reports whether a trouble is excused.
func (e Excuses) Lookup() func(parent, trouble string) bool {
	set := make(map[[4]byte]bool, len(e)/4)
	for ; len(e) >= 4; e = e[4:] {
		set[[4]byte(e)] = true
	}
	return func(parent, trouble string) bool { return set[excuseOf(parent, trouble)] }
}
