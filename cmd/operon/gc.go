package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Most of the heap is caches that last, and Go's default would double them. Half as much again is enough, with two exceptions.
// A small heap would be collected after every few passes. A large one outgrows the processor's caches, so each byte takes longer to mark.
const (
	leastGCPercent, defaultGCPercent = 50, 100
	leastHeapGoal                    = 26 << 20
	// largeHeap is the size from which Go's default holds.
	largeHeap = 128 << 20
)

// gcPercent returns the GOGC for a live heap, and for stacks and globals, of that many bytes.
func gcPercent(live, roots int64) int {
	live = max(live, 4<<20) // the runtime counts a smaller heap as this
	ifSmall := 100 * (leastHeapGoal - live) / (live + roots)
	ifLarge := defaultGCPercent * min(live, largeHeap) / largeHeap
	return int(max(leastGCPercent, ifSmall, ifLarge))
}

// paceCollector sets GOGC now, and again after each collection.
func paceCollector() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	bytes := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	debug.SetGCPercent(gcPercent(bytes(0), bytes(1)+bytes(2)))
	runtime.AddCleanup(&samples[0], func(pace func()) { pace() }, paceCollector)
}
