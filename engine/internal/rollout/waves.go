package rollout

import (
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
}

// planWaves divides the affected parents into waves. The others go along with whichever reaches their rank.
func planWaves(affected []Affected, reaches []rules.Wave) (waves []Wave) {
	var ranks, canaries []uint64
	for _, parent := range affected {
		if parent.Canary && len(canaries) < maxListed {
			canaries = append(canaries, rankOf(parent.Key))
		} else {
			ranks = append(ranks, rankOf(parent.Key))
		}
	}
	slices.Sort(ranks)
	slices.Sort(canaries)
	if len(canaries) > 0 {
		waves = append(waves, Wave{Ranks: canaries})
	}
	if len(reaches) == 0 {
		reaches = defaultWaves
	}
	reached := len(canaries)
	for _, reach := range reaches {
		count := reach.Of(len(affected))
		taken := count - len(canaries)
		switch {
		case count <= reached, reach.Percent == 100:
			continue
		case len(waves) == 0 && taken <= maxListed:
			waves = append(waves, Wave{Ranks: ranks[:taken]})
		case count < len(affected):
			waves = append(waves, Wave{UpTo: ranks[taken-1]})
		}
		reached = count
	}
	return append(waves, Wave{UpTo: math.MaxUint64})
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
