package sink

import (
	"encoding/json"
	"time"
)

// item is a buffered record, or the place of a snapshot.
type item struct {
	key      string
	record   json.RawMessage
	snapshot *Snapshot
	accepted time.Time
	next     *item
}

func (it *item) size() int { return len(it.key) + len(it.record) }

// fifo is a list of items, oldest first.
type fifo struct {
	head, tail *item
	len, bytes int
}

func (f *fifo) push(it *item) {
	if f.tail == nil {
		f.head = it
	} else {
		f.tail.next = it
	}
	f.tail = it
	f.len++
	f.bytes += it.size()
}

func (f *fifo) pop() *item {
	it := f.head
	f.head = it.next
	it.next = nil
	if f.head == nil {
		f.tail = nil
	}
	f.len--
	f.bytes -= it.size()
	return it
}

func (f *fifo) prepend(front fifo) {
	if front.len == 0 {
		return
	}
	if f.tail == nil {
		f.tail = front.tail
	}
	front.tail.next = f.head
	f.head = front.head
	f.len += front.len
	f.bytes += front.bytes
}

// batch is what one sender is delivering: items, or a snapshot.
type batch struct {
	items    []*item
	snapshot *Snapshot
	behind   fifo // later records of the same keys
	// partlyAccepted says that the batch has been split, and that the receiver has taken a part.
	partlyAccepted bool
}

// queue forms batches such that a key is in at most one at a time. That keeps
// each key's order, whatever is retried and however many senders there are.
type queue struct {
	fifo
	busy    map[string]*batch // the batch in flight that has each key
	waiting *Snapshot         // the newest snapshot, until it is taken
	halted  bool              // a snapshot is in flight
}

// take returns the oldest records whose keys are free, or else the snapshot that is next in line, or nil.
func (q *queue) take(maxLen, maxBytes int, snapshotMayGo bool) *batch {
	if q.halted {
		return nil
	}
	b := &batch{}
	bytes := 0
	for q.len > 0 && q.head.snapshot == nil && len(b.items) < maxLen {
		it := q.head
		if other := q.busy[it.key]; other != nil && other != b {
			other.behind.push(q.pop())
			continue
		}
		bytes += it.size()
		if bytes > maxBytes && len(b.items) > 0 {
			break
		}
		q.busy[it.key] = b
		b.items = append(b.items, q.pop())
	}
	if len(b.items) > 0 {
		return b
	}
	if q.len == 0 || !snapshotMayGo {
		return nil
	}
	b.snapshot = q.pop().snapshot
	if q.waiting == b.snapshot {
		q.waiting = nil
	}
	q.halted = true
	return b
}

// release frees a finished batch's keys. What waited behind it goes next.
func (q *queue) release(b *batch) {
	if b.snapshot != nil {
		q.halted = false
	}
	for _, it := range b.items {
		delete(q.busy, it.key)
	}
	q.prepend(b.behind)
}
