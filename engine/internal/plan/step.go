package plan

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// Item is one round of a step's forEach, or the step itself if it has none.
type Item struct {
	Each    map[string]any
	Cluster object.Cluster
	// Err says why the item could not be worked out. The other items go on.
	Err error

	e     *Evaluation
	step  *rules.Step
	frame *rules.Frame
}

// Items returns the items of a step that pass its filter.
func (e *Evaluation) Items(s *rules.Step) ([]Item, error) {
	frames, err := s.Items(e.frame)
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, f := range frames {
		item := Item{Each: s.Each(f), e: e, step: s, frame: f}
		wanted, err := s.Filter.Holds(f)
		item.Err = err
		if wanted && s.Cluster != nil {
			item.Cluster, item.Err = item.cluster()
		}
		if wanted || err != nil {
			items = append(items, item)
		}
	}
	return items, nil
}

// Sketch returns an evaluation of the same object in which keyPair gives
// blanks. It tells cheaply which objects a step names.
func (e *Evaluation) Sketch() *Evaluation {
	sketch := *e
	sketch.sketching = true
	sketch.keeper = &e.Secrets
	sketch.CountWith(e)
	return &sketch
}

// IsSketch reports whether the item's keys are blanks.
func (i Item) IsSketch() bool { return i.e.sketching }

func (i Item) cluster() (object.Cluster, error) {
	value, _, err := i.step.Cluster.Eval(i.frame)
	if err != nil {
		return object.Cluster{}, err
	}
	c, err := i.e.clusterRef(value)
	if err != nil {
		return c, at(i.step.Cluster, "%w", err)
	}
	return c, nil
}

// Objects returns the objects that the step's verb names, given the live one that it is about, or nil.
// Those of an apply are the caller's to change.
func (i Item) Objects(current map[string]any) ([]map[string]any, error) {
	i.e.SetOptional("current", current)
	eval := i.step.Body.Read
	if i.step.Verb == rules.Apply {
		eval = i.step.Body.Eval
	}
	value, _, err := eval(i.frame)
	if err != nil {
		return nil, err
	}
	objects, err := mapsIn(value, i.step.Body)
	if err != nil {
		return nil, err
	}
	if len(objects) > 1 && i.step.ReadsCurrent {
		return nil, at(i.step.Body, "current is one object, but this gives %d; use forEach", len(objects))
	}
	for _, o := range objects {
		i.e.Conceal(o)
		switch ref := object.RefOf(o, i.Cluster); {
		case ref.APIVersion == "" || ref.Kind == "" || ref.Name == "":
			return nil, at(i.step.Body, "an object needs apiVersion, kind and metadata.name, each as text")
		case !slices.ContainsFunc(i.step.Kinds, func(k rules.Kind) bool { return k.Covers(ref.APIVersion, ref.Kind) }):
			return nil, at(i.step.Body, "the text of step %q does not show that it can give a %s %s; write apiVersion and kind as constants", i.step.Name, ref.APIVersion, ref.Kind)
		}
	}
	return objects, nil
}

// mapsOf evaluates a tree that gives one map, a list of them, or nothing.
func mapsOf(f *rules.Frame, t *rules.Tree) ([]map[string]any, error) {
	value, _, err := t.Eval(f)
	if err != nil {
		return nil, err
	}
	return mapsIn(value, t)
}

// mapsIn returns the maps in the value of a tree.
func mapsIn(value any, t *rules.Tree) (found []map[string]any, err error) {
	var collect func(any)
	collect = func(value any) {
		switch v := value.(type) {
		case nil:
		case map[string]any:
			found = append(found, v)
		case []any:
			for _, item := range v {
				collect(item)
			}
		default:
			err = at(t, "this must be a map, or a list of maps")
		}
	}
	collect(value)
	return found, err
}

// Patched returns an object after the edits of a patch step. It is only for reading.
func (i Item) Patched(current map[string]any) (map[string]any, error) {
	i.e.SetOptional("current", current)
	return edit(i.frame, i.step.With, current)
}

func edit(f *rules.Frame, t *rules.Tree, before map[string]any) (map[string]any, error) {
	value, err := t.Edit(f, before)
	if err != nil {
		return nil, err
	}
	after, _ := value.(map[string]any)
	from := object.RefOf(before, object.Cluster{})
	to := object.RefOf(after, object.Cluster{})
	if from.Name == "" {
		from.Name = to.Name // admission may choose a name that was left to be generated
	}
	if from != to {
		return nil, at(t, "the edits changed the object's apiVersion, kind, name or namespace. An expression replaces the whole object; to lay it over the object, write $patch")
	}
	return after, nil
}

// Mark returns the fields that a mark step holds on an object.
func (i Item) Mark(current map[string]any) (map[string]any, error) {
	i.e.SetOptional("current", current)
	return typed[map[string]any](i.frame, i.step.With, "a map of fields")
}

// Require returns a Wait unless the step's condition holds.
func (i Item) Require() error {
	if holds, err := i.step.Body.Holds(i.frame); holds || err != nil {
		return err
	}
	reason, reasonErr := text(i.frame, i.step.Reason)
	message, messageErr := text(i.frame, i.step.Message)
	return cmp.Or[error](reasonErr, messageErr, &Wait{cmp.Or(reason, "Waiting"), message})
}

// Event is a Kubernetes Event about the rule's object.
type Event struct {
	Warning         bool
	Reason, Message string
}

// Events returns the events of an event step.
func (i Item) Events() (events []Event, err error) {
	found, err := mapsOf(i.frame, i.step.Body)
	for _, m := range found {
		kind := cmp.Or(object.Text(m, "type"), "Normal")
		reason := object.Text(m, "reason")
		if (kind != "Normal" && kind != "Warning") || reason == "" {
			return nil, at(i.step.Body, "an event is {type: Normal or Warning, reason, message}")
		}
		events = append(events, Event{kind == "Warning", i.e.Redact(reason), i.e.Redact(object.Text(m, "message"))})
	}
	return events, err
}

// Records returns the records of an export step.
func (i Item) Records() ([]map[string]any, error) {
	records, err := mapsOf(i.frame, i.step.Body)
	for _, r := range records {
		maskSecrets(r)
	}
	return records, err
}

// Limit is an item's share of a step's limit.
type Limit struct {
	Key   string
	Count int
	Per   time.Duration
}

// Limit evaluates the step's limit.
func (i Item) Limit() (Limit, error) {
	key, _, keyErr := i.step.Limit.Key.Eval(i.frame)
	count, countErr := number(i.frame, i.step.Limit.Count)
	per, perErr := duration(i.frame, i.step.Limit.Per)
	return Limit{i.step.Name + " " + object.Hash(key), count, per}, cmp.Or(keyErr, countErr, perErr)
}

// Call is a request to make. It has a URL, or else goes to a subresource of the step's objects.
type Call struct {
	URL         string
	Body        map[string]any
	Timeout     time.Duration
	Within      time.Duration // 0 if there is no such bound
	Every       time.Duration // 0 if the call is made in every pass
	Headers     map[string]string
	Concurrency int
}

// Call evaluates the keys of a call step.
func (i Item) Call() (Call, error) {
	options := i.step.Call
	url, urlErr := text(i.frame, options.URL)
	body, bodyErr := typed[map[string]any](i.frame, options.Body, "a map")
	timeout, timeoutErr := duration(i.frame, options.Timeout)
	concurrency, concurrencyErr := number(i.frame, options.Concurrency)
	within, withinErr := duration(i.frame, options.Within)
	every, everyErr := duration(i.frame, options.Every)
	sent, headersErr := headers(i.frame, options.Headers)
	call := Call{
		Every:       every,
		Headers:     sent,
		URL:         url,
		Body:        body,
		Timeout:     cmp.Or(timeout, 10*time.Second),
		Within:      within,
		Concurrency: min(max(cmp.Or(concurrency, 16), 1), 256),
	}
	return call, errors.Join(urlErr, bodyErr, timeoutErr, concurrencyErr, withinErr, everyErr, headersErr)
}
