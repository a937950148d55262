package queue

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

type job struct{ run func(*Worker) }

func (j *job) Run(_ context.Context, w *Worker) { j.run(w) }
func (j *job) Share() Share                     { return Share{} }

// journal makes tasks that note their names.
type journal struct {
	mu  sync.Mutex
	ran []string
}

func (j *journal) task(name string) *job {
	return &job{func(*Worker) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.ran = append(j.ran, name)
	}}
}

// want waits until every goroutine is blocked, and compares what has run.
func (j *journal) want(t *testing.T, want ...string) {
	t.Helper()
	synctest.Wait()
	if !slices.Equal(j.ran, want) {
		t.Errorf("the tasks ran as %q, want %q", j.ran, want)
	}
}

func run(t *testing.T, q *Queue) {
	var running sync.WaitGroup
	running.Go(func() { q.Run(t.Context(), context.Background()) })
	t.Cleanup(running.Wait)
}

func TestFreshTasksOvertakeTheBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, j := New(1, nil), &journal{}
		old, promoted, fresh := j.task("old"), j.task("promoted"), j.task("fresh")
		q.AddBacklog(old)
		q.AddBacklog(promoted)
		q.Add(fresh)
		q.Add(promoted)
		q.AddBacklog(fresh)
		run(t, q)
		j.want(t, "fresh", "promoted", "old")
	})
}

func TestBacklogIsNotStarved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, j := New(1, nil), &journal{}
		q.AddBacklog(j.task("old"))
		for i := range 100 {
			q.Add(j.task(fmt.Sprint(i)))
		}
		run(t, q)
		synctest.Wait()
		if len(j.ran) != 101 || slices.Index(j.ran, "old") >= backlogShare {
			t.Errorf("the tasks ran as %q, want all, with old among the first %d", j.ran, backlogShare)
		}
	})
}

func TestTaskThatIsAddedWhileItRunsRunsOnceMoreAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, j, finish := New(4, nil), &journal{}, make(chan struct{})
		slow := &job{func(*Worker) { j.task("slow").run(nil); <-finish }}
		run(t, q)
		q.Add(slow)
		j.want(t, "slow")
		q.Add(slow)
		q.Add(slow)
		j.want(t, "slow")
		close(finish)
		j.want(t, "slow", "slow")
		if busy, started := q.Activity(); busy || started != 2 {
			t.Errorf("Activity() = %t, %d, want false, 2", busy, started)
		}
	})
}

func TestOnlyATaskThatReleasesItsWorkerFreesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, j := New(1, nil), &journal{}
		release, finish := make(chan struct{}), make(chan struct{})
		q.Add(&job{func(w *Worker) {
			<-release
			w.Release(func() { w.Release(func() { <-finish }) })
		}})
		q.Add(j.task("next"))
		run(t, q)
		j.want(t)
		close(release)
		j.want(t, "next")
		if busy, _ := q.Activity(); !busy {
			t.Error("the queue is idle while a task waits without a worker")
		}
		close(finish)
	})
}

func TestStopWaitsForRunningTasksAndStartsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, j, finish := New(1, nil), &journal{}, make(chan struct{})
		q.Add(&job{func(*Worker) { <-finish }})
		q.Add(j.task("waiting"))
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			q.Run(ctx, t.Context())
			j.task("stopped").run(nil)
		}()
		synctest.Wait()
		stop()
		j.want(t)
		close(finish)
		j.want(t, "stopped")
	})
}
