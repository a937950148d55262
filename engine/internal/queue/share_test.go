package queue

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

type sharedJob struct {
	*job
	share Share
}

func (j sharedJob) Share() Share { return j.share }

func TestBundlesTakeTurnsAndSoDoTheNamespacesOfOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(1, nil)
		j := &journal{}
		for _, name := range []string{"a/x1", "a/x2", "a/x3", "a/y1", "b/x1", "b/x2"} {
			q.Add(sharedJob{j.task(name), Share{Bundle: name[:1], Namespace: name[2:3]}})
		}
		run(t, q)
		j.want(t, "a/x1", "b/x1", "a/y1", "b/x2", "a/x2", "a/x3")
	})
}

func TestLongTaskLetsAShareGoFirstThatHasNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(1, nil)
		j := &journal{}
		q.Add(&job{func(w *Worker) {
			for range 10 {
				time.Sleep(timeSlice / 2)
				w.Progress()
			}
			j.task("long").Run(context.Background(), w)
		}})
		q.Add(sharedJob{j.task("short"), Share{Bundle: "other"}})
		run(t, q)
		time.Sleep(time.Minute)
		j.want(t, "short", "long")
	})
}

func TestQueueIsStalledOnlyWhileATaskWaitsForWorkersThatStandStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(1, nil)
		unblock := make(chan struct{})
		defer close(unblock)
		q.Add(&job{func(*Worker) { <-unblock }})
		run(t, q)
		time.Sleep(time.Minute)
		if stalled := q.Stalled(); stalled != 0 {
			t.Errorf("with nothing that waits, Stalled() = %s", stalled)
		}
		q.Add(&job{func(*Worker) {}})
		time.Sleep(time.Minute)
		if stalled := q.Stalled(); stalled < time.Minute {
			t.Errorf("Stalled() = %s, want a minute or more", stalled)
		}
	})
}
