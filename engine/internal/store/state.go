package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/rules"
)

// The keys of a state's ConfigMap. The leader writes the first two, and people the others.
const (
	rolloutKey  = "rollout"
	statusKey   = "status"
	pausedKey   = "paused"
	approvedKey = "approved"
)

// The states of a bundle, besides the phases of a rollout.
const (
	Running = "Running"
	Broken  = "Broken"
	Missing = "Missing"
	Paused  = "Paused"
)

// States are all that a bundle can be in.
var States = []string{Running, Broken, Missing, string(rollout.Held), string(rollout.RollingOut), string(rollout.RolledBack), Paused}

// State is what the replicas, and the commands, know of one bundle.
type State struct {
	Bundle string
	// Version is the ConfigMap's resourceVersion, or "" if it is not stored.
	Version string
	Rollout rollout.Record
	Status  Status
	Paused  bool
	// Approved is the revision that operon approve has approved, until its rollout begins.
	Approved string
}

// Status is what the leader says of a bundle.
type Status struct {
	// Path is where its files were last found.
	Path string `json:"path,omitempty"`
	// Files is Broken or Missing, if they are, and Message says why, or what else keeps the bundle from running as written.
	Files   string `json:"files,omitempty"`
	Message string `json:"message,omitempty"`
	// Failing and Waiting are the objects in those states.
	Failing rollout.Findings `json:"failing,omitzero"`
	Waiting rollout.Findings `json:"waiting,omitzero"`
	// Notes say which overlays do nothing.
	Notes []string `json:"notes,omitempty"`
	// Awaited is something that the wave under way waits for.
	Awaited string `json:"awaited,omitempty"`
}

// Summary returns which of States the bundle is in.
func (s State) Summary() string {
	switch {
	case s.Paused:
		return Paused
	case s.Status.Files != "":
		return s.Status.Files
	case s.Rollout.Phase != "":
		return string(s.Rollout.Phase)
	}
	return Running
}

// StateSelection selects the ConfigMaps of all states.
func (s Store) StateSelection() rules.Selection {
	return rules.Selection{Kind: configMaps, Namespace: s.Namespace, Labels: s.labelsOf(stateContent, "").String()}
}

var configMaps = rules.Kind{APIVersion: "v1", Kind: "ConfigMap"}

// BundleOf returns the name of the bundle that a stored object is for.
func BundleOf(o *object.Object) string { return object.LabelsOf(o.Object).Get(ownerLabel) }

// IsPaused reports whether a state's ConfigMap pauses its bundle.
func IsPaused(data map[string]any) bool { return object.Text(data, "data", pausedKey) == "true" }

// ErrUnreadable says that a state is stored, and makes no sense.
var ErrUnreadable = errors.New("cannot be read")

func (s Store) parseState(u *unstructured.Unstructured) (*State, error) {
	data := object.Map(u.Object, "data")
	state := &State{
		Bundle: u.GetLabels()[ownerLabel], Version: u.GetResourceVersion(),
		Paused: IsPaused(u.Object), Approved: object.Text(data, approvedKey),
	}
	var rolloutErr, statusErr error
	state.Rollout, rolloutErr = decode[rollout.Record](object.Text(data, rolloutKey))
	state.Status, statusErr = decode[Status](object.Text(data, statusKey))
	if r := state.Rollout; r.Phase == rollout.RollingOut && (r.Wave < 0 || r.Wave >= len(r.Waves)) {
		rolloutErr = errors.New("its rollout is in a wave that it does not have")
	}
	if err := errors.Join(rolloutErr, statusErr); err != nil {
		return nil, fmt.Errorf("ConfigMap/%s/%s %w: %w; restore it, or delete it to start afresh", s.Namespace, u.GetName(), ErrUnreadable, err)
	}
	return state, nil
}

// State returns a bundle's state, or nil if it has none.
func (s Store) State(ctx context.Context, bundle string) (*State, error) {
	u, err := s.get(ctx, stateContent, s.nameOf(stateContent, bundle))
	if u == nil || err != nil {
		return nil, err
	}
	return s.parseState(u)
}

// States returns the state of every bundle, by name. With an error, they are those that could be read.
func (s Store) States(ctx context.Context) (states []State, err error) {
	items, err := s.list(ctx, stateContent, "")
	for i := range items {
		state, parseErr := s.parseState(&items[i])
		if parseErr != nil {
			err = errors.Join(err, parseErr)
			continue
		}
		states = append(states, *state)
	}
	slices.SortFunc(states, func(a, b State) int { return strings.Compare(a.Bundle, b.Bundle) })
	return states, err
}

// ErrNoState says that a bundle's state is not, or no longer, stored.
var ErrNoState = errors.New("the installation has no such bundle")

// Save stores what the leader has changed between two states, and returns the state as it is then.
// It creates the state if before is nil, and gives ErrNoState if it has been deleted meanwhile.
func (s Store) Save(ctx context.Context, before *State, after State) (*State, error) {
	data := map[string]any{rolloutKey: encode(after.Rollout), statusKey: encode(after.Status)}
	if before == nil {
		if after.Paused {
			data[pausedKey] = "true"
		}
		u, err := s.create(ctx, stateContent, after.Bundle, s.nameOf(stateContent, after.Bundle), data)
		if err != nil {
			return nil, err
		}
		return s.parseState(u)
	}
	changes := object.Diff(map[string]any{rolloutKey: encode(before.Rollout), statusKey: encode(before.Status)}, data)
	if before.Approved != after.Approved {
		changes = object.Merge(changes, nil)
		changes[approvedKey] = nil
	}
	if len(changes) == 0 {
		return before, nil
	}
	return s.patchState(ctx, after.Bundle, changes)
}

func (s Store) patchState(ctx context.Context, bundle string, data map[string]any) (*State, error) {
	u, err := s.patch(ctx, stateContent, bundle, data)
	if err != nil {
		return nil, err
	}
	if u == nil {
		return nil, ErrNoState
	}
	return s.parseState(u)
}

// SetPaused pauses a bundle, or resumes it.
func (s Store) SetPaused(ctx context.Context, bundle string, paused bool) error {
	data := map[string]any{pausedKey: nil}
	if paused {
		data[pausedKey] = "true"
	}
	_, err := s.patchState(ctx, bundle, data)
	return err
}

// Approve approves one revision of a bundle.
func (s Store) Approve(ctx context.Context, bundle, revision string) error {
	_, err := s.patchState(ctx, bundle, map[string]any{approvedKey: revision})
	return err
}

// ApprovalsSelection selects the ConfigMap in which approvals are given ahead of time. operon never writes it.
func (s Store) ApprovalsSelection() rules.Selection {
	return rules.Selection{Kind: configMaps, Namespace: s.Namespace, Name: s.Name + "-approvals"}
}

// Approves reports whether that ConfigMap, which may be nil, approves a revision.
func Approves(approvals *object.Object, bundle, revision string) bool {
	return slices.Contains(strings.Fields(object.Text(approvals.Data(), "data", bundle)), revision)
}
