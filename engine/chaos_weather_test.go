package engine_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/sim"
)

var (
	chaosSeeds = flag.Int("chaos.seeds", 200, "how many seeds TestChaos plays; the other chaos runs play a part")
	chaosFirst = flag.Int("chaos.first", 1, "the first of them")
)

func pick[T any](dice *rand.Rand, from ...T) T { return from[dice.IntN(len(from))] }

// weather refuses operon's requests at random, loses replies, and keeps the story of a run.
type weather struct {
	fixture *fixture
	check   func(engine.Request)

	mu   sync.Mutex // guards the rest
	dice *rand.Rand
	// One request in odds fails, or none for 0. Once lifespan has run out, all do.
	odds, lifespan int
	story          []string
}

const immortal = 1 << 30

// newWeather begins to intercept requests. check sees each of them first.
func newWeather(f *fixture, seed uint64, odds int, check func(engine.Request)) *weather {
	w := &weather{fixture: f, check: check, dice: rand.New(rand.NewPCG(seed, 1)), odds: odds, lifespan: immortal}
	f.Intercept(w.intercept)
	return w
}

func (w *weather) intercept(r engine.Request) error {
	if r.Verb == "list" || r.Verb == "watch" || r.Resource == "events" {
		return nil // an informer would back off in real time
	}
	w.check(r)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lifespan--
	if w.lifespan < 0 {
		return errors.New("the process has been killed")
	}
	if w.odds == 0 || w.dice.IntN(w.odds) > 0 {
		return nil
	}
	conflict := apierrors.NewConflict(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("try again"))
	err := pick[error](w.dice, conflict, apierrors.NewTooManyRequests("slow down", 1), errServer, sim.LostReply{Err: errServer})
	w.story = append(w.story, fmt.Sprintf("    %s gets %T: %v", describe(r), err, err))
	return err
}

func (w *weather) tell(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

// killAfter has every request fail, once that many have been made.
func (w *weather) killAfter(requests int) {
	w.tell("operon has %d requests to live", requests)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lifespan = requests
}

func (w *weather) revive() {
	w.tell("operon is down")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lifespan = immortal
}

// clear ends the faults, until the function is called.
func (w *weather) clear() (worsen func()) {
	w.tell("calm")
	w.mu.Lock()
	defer w.mu.Unlock()
	odds := w.odds
	w.odds = 0
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.odds = odds
	}
}

// report fails the test for any panic, and tells the story if it has failed.
func (w *weather) report(seed int) {
	t := w.fixture.t
	if panics := w.fixture.logs.FilterMessageSnippet("panicked").All(); len(panics) > 0 {
		t.Errorf("panics: %v", panics)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if t.Failed() {
		t.Logf("play it again with -chaos.first=%d -chaos.seeds=1 -count=100. The moves were:\n%s", seed, strings.Join(w.story, "\n"))
	}
}
