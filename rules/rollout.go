package rules

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Rollout is how a bundle wants its own new revisions to reach their objects. The zero value asks for the defaults.
type Rollout struct {
	// Waves say how far each wave but the last reaches. The last takes the rest.
	Waves []Wave
	// Deadline is how long a wave may take to get healthy.
	Deadline time.Duration
	// Canary is a label selector. The parents that match it are the first wave.
	Canary string
	// MayDelete are the kinds whose deletion needs no approval, each written Kind or Kind.group.
	MayDelete []string
}

// Wave is how many parents have been reached when a wave has begun: a Count, or else a Percent.
type Wave struct{ Count, Percent int }

// Of returns the wave's reach among so many parents. It is at least one, if there is one.
func (w Wave) Of(parents int) int {
	return min(max(w.Count, (parents*w.Percent+99)/100), parents)
}

func (l *loader) rollout(bundle section) Rollout {
	if !bundle.has("rollout") {
		return Rollout{}
	}
	d := bundle.sub("rollout", "waves", "deadline", "canary", "mayDelete")
	r := Rollout{Canary: d.selector("canary"), MayDelete: d.texts("mayDelete")}
	if text := d.text("deadline"); text != "" {
		deadline, err := time.ParseDuration(text)
		if err != nil || deadline <= 0 {
			d.errorf("deadline", "deadline must be a duration above 0, such as 30m")
		}
		r.Deadline = deadline
	}
	for _, name := range r.MayDelete {
		kind, _, _ := strings.Cut(name, ".")
		if kind == "*" || !kindForm.MatchString(kind) {
			d.errorf("mayDelete", "%q is no kind; write one such as ConfigMap or Job.batch", name)
		}
	}
	if !d.has("waves") {
		return r
	}
	items, _ := d.constant("waves").([]any)
	if len(items) == 0 {
		d.errorf("waves", "waves must be a list such as [1, 10%%, 50%%]; for all parents at once, write [100%%]")
	}
	for _, item := range items {
		wave, ok := parseWave(fmt.Sprint(item))
		if !ok {
			d.errorf("waves", "%v is no wave; write a number of parents, or a share from 1%% to 100%%", item)
		}
		r.Waves = append(r.Waves, wave)
	}
	return r
}

func parseWave(text string) (wave Wave, ok bool) {
	digits, isShare := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(digits)
	switch {
	case err != nil, n < 1, isShare && n > 100:
		return Wave{}, false
	case isShare:
		return Wave{Percent: n}, true
	}
	return Wave{Count: n}, true
}
