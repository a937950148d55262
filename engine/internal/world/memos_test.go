package world

import (
	"testing"

	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

func TestMemoWithoutRoomIsDroppedAndStillWakesItsFollowers(t *testing.T) {
	table := newMemoTable(memoBytes)
	woken := 0
	follower := watch.NewReader(func() { woken++ })
	first, second := table.begin(memoKey{}), table.begin(memoKey{currentOnly: true})
	table.follow(follower, first, true)
	for _, m := range []*memo{first, second} {
		table.keep(m, rules.MemoResult{})
		table.release(m)
	}
	if len(table.kept) != 1 || table.kept[second.key] != second {
		t.Errorf("%d memos are kept, want only the later one", len(table.kept))
	}

	first.reader.Wake()
	if woken != 1 {
		t.Errorf("the follower was woken %d times, want once", woken)
	}
	follower.Close()
	table.close()
	if first.holders != 0 || second.holders != 0 {
		t.Errorf("the memos still have %d and %d holders", first.holders, second.holders)
	}
}
