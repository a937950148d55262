package world

import (
	"container/list"
	"sync"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/rules"
)

const (
	// maxMemoBytes bounds what one binding keeps. The results that have not been asked for longest go first.
	maxMemoBytes = 128 << 20
	// What a memo takes beside its result: for itself, and for each thing that it depends on.
	memoBytes, dependencyBytes = 512, 160
)

// memoTable keeps the results of a binding's memos, each until something changes that it has read.
type memoTable struct {
	// mu guards the table, and the fields of its memos that say so. It is taken
	// after Cache.mu, and before the locks of the functions that wake passes.
	mu     sync.Mutex
	kept   map[memoKey]*memo
	recent list.List // of what is kept; the last to be asked for is in front
	// room is the bytes that are left.
	room int
	// dropped are no longer kept, and still to be released, which cannot be done under a cache's lock.
	dropped []*memo
}

type memoKey struct {
	call        rules.MemoCall
	currentOnly bool
}

// memo is one working out of a call. It follows what it has read for as long as it has a
// holder: the table, a memo that has called it, or a reader. Only the table needs its result.
type memo struct {
	key memoKey
	// These belong to whoever works it out, and do not change afterwards.
	reader   *watch.Reader
	found    []*object.Object
	callees  []*memo
	fleeting bool // its result is not to be kept

	// The rest is guarded by the table's mu.
	holders   int
	stale     bool
	callers   map[*memo]struct{}
	followers map[*watch.Reader]struct{}
	result    rules.MemoResult
	bytes     int
	place     *list.Element // nil unless it is kept
}

func newMemoTable(room int) *memoTable { return &memoTable{kept: map[memoKey]*memo{}, room: room} }

// find returns the memo that is kept for a key, which needs one release, or nil.
func (t *memoTable) find(key memoKey) (*memo, rules.MemoResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := t.kept[key]
	if m == nil {
		return nil, rules.MemoResult{}
	}
	m.holders++
	t.recent.MoveToFront(m.place)
	return m, m.result
}

// begin returns a memo that is still to be worked out. It needs one release.
func (t *memoTable) begin(key memoKey) *memo {
	m := &memo{key: key, holders: 1}
	m.reader = watch.NewEagerReader(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.expire(m)
	})
	return m
}

// keep keeps a result, unless it is out of date already.
func (t *memoTable) keep(m *memo, result rules.MemoResult) {
	bytes := memoBytes + result.Bytes(m.key.call) + dependencyBytes*(m.reader.Reads()+len(m.callees))
	t.mu.Lock()
	if !m.stale && t.kept[m.key] == nil {
		m.holders++
		m.result = result
		m.bytes = bytes
		m.place = t.recent.PushFront(m)
		t.kept[m.key] = m
		t.room -= bytes
	}
	t.mu.Unlock()
	t.tidy()
}

// close drops all that is kept, and keeps no more. Readers that follow a memo are still woken.
func (t *memoTable) close() {
	t.mu.Lock()
	t.room = -maxMemoBytes
	t.mu.Unlock()
	t.tidy()
}

// tidy drops what there is no room for, and releases what has been dropped.
func (t *memoTable) tidy() {
	t.mu.Lock()
	for t.room < 0 && t.recent.Len() > 0 {
		t.drop(t.recent.Back().Value.(*memo))
	}
	dropped := t.dropped
	t.dropped = nil
	t.mu.Unlock()
	for _, m := range dropped {
		t.release(m)
	}
}

// drop stops keeping a memo. The caller holds t.mu.
func (t *memoTable) drop(m *memo) {
	if m.place == nil {
		return
	}
	delete(t.kept, m.key)
	t.recent.Remove(m.place)
	t.room += m.bytes
	m.place = nil
	m.result = rules.MemoResult{}
	t.dropped = append(t.dropped, m)
}

// expire ends a memo and all that rest on it, and wakes their followers. The caller holds t.mu
// throughout, so whoever finds a memo stale knows that none of its callers can still be found.
func (t *memoTable) expire(m *memo) {
	if m.stale {
		return
	}
	m.stale = true
	t.drop(m)
	for caller := range m.callers {
		t.expire(caller)
	}
	for reader := range m.followers {
		reader.Wake()
	}
}

// link has a memo that is being worked out rest on another.
func (t *memoTable) link(caller, callee *memo) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, linked := callee.callers[caller]; linked {
		return
	}
	if callee.callers == nil {
		callee.callers = map[*memo]struct{}{}
	}
	callee.callers[caller] = struct{}{}
	callee.holders++
	caller.callees = append(caller.callees, callee)
	if callee.stale {
		t.expire(caller)
	}
}

// following is the key under which a reader holds a memo.
type following struct {
	*memo
	wakes bool
}

// follow has a reader hold a memo, as it would a read.
func (t *memoTable) follow(reader *watch.Reader, m *memo, wakes bool) {
	watch.Hold(reader, following{m, wakes}, func() (*memo, func()) {
		t.mu.Lock()
		defer t.mu.Unlock()
		m.holders++
		if !wakes {
			return m, func() { t.release(m) }
		}
		if m.followers == nil {
			m.followers = map[*watch.Reader]struct{}{}
		}
		m.followers[reader] = struct{}{}
		if m.stale {
			reader.Wake()
		}
		return m, func() { t.unfollow(reader, m) }
	})
}

func (t *memoTable) unfollow(reader *watch.Reader, m *memo) {
	t.mu.Lock()
	delete(m.followers, reader)
	t.mu.Unlock()
	t.release(m)
}

// release lets go of a memo. After its last holder, it lets go of what it has read.
func (t *memoTable) release(m *memo) {
	t.mu.Lock()
	m.holders--
	isLast := m.holders == 0
	if isLast {
		for _, callee := range m.callees {
			delete(callee.callers, m)
		}
	}
	t.mu.Unlock()
	if !isLast {
		return
	}
	m.reader.Close()
	for _, callee := range m.callees {
		t.release(callee)
	}
}

// walk gives see the objects that a memo has read, itself or through others.
func (m *memo) walk(visited map[*memo]bool, see func([]*object.Object)) {
	if visited[m] {
		return
	}
	visited[m] = true
	see(m.found)
	for _, callee := range m.callees {
		callee.walk(visited, see)
	}
}
