package main

import "testing"

func TestTheHeapMayGrowByHalfUnlessItIsSmallOrLarge(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct{ live, roots, goal int64 }{
		{4, 0, 26}, {8, 2, 26}, {13, 0, 26}, {30, 0, 45}, {64, 0, 96}, {96, 0, 168}, {1000, 10, 2010},
	} {
		// This is how the runtime uses GOGC.
		if goal := c.live + (c.live+c.roots)*int64(gcPercent(c.live*mib, c.roots*mib))/100; goal != c.goal {
			t.Errorf("%d MiB live may grow to %d, want %d", c.live, goal, c.goal)
		}
	}
	if got, want := gcPercent(0, 0), gcPercent(4*mib, 0); got != want {
		t.Errorf("before the first collection GOGC is %d, want %d", got, want)
	}
}
