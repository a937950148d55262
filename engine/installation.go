package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/rollout"
	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/rules"
)

// Installation is an operon as others see it: through what it keeps in the cluster. It need not be running.
type Installation struct {
	store     store.Store
	constants rules.Options
}

// Connect returns the installation that has the options' Name and Namespace. It makes no request.
func Connect(config *rest.Config, o Options) (*Installation, error) {
	o = o.withDefaults()
	host, err := cluster.Connect(config)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster: %w", err)
	}
	return &Installation{store: o.store(cluster.NewWriter().Client(host)), constants: constants(o)}, nil
}

// Status says how every bundle fares, by name. With an error, they are those that could be read.
func (in *Installation) Status(ctx context.Context) ([]BundleStatus, error) {
	states, err := in.store.States(ctx)
	statuses := make([]BundleStatus, len(states))
	for i, state := range states {
		statuses[i] = statusOf(state)
	}
	return statuses, err
}

// StatusOf says how one bundle fares.
func (in *Installation) StatusOf(ctx context.Context, bundle string) (BundleStatus, error) {
	state, err := in.state(ctx, bundle)
	if err != nil {
		return BundleStatus{}, err
	}
	return statusOf(*state), nil
}

// ErrNoBundle is in the error about a bundle that an installation does not have.
var ErrNoBundle = errors.New("has no bundle")

func (in *Installation) state(ctx context.Context, bundle string) (*store.State, error) {
	if bundleName.MatchString(bundle) {
		if state, err := in.store.State(ctx, bundle); state != nil || err != nil {
			return state, err
		}
	}
	hint := "check --name and --namespace"
	if others, _ := in.store.States(ctx); len(others) > 0 { // without them the hint is only less helpful
		var names []string
		for _, other := range others {
			names = append(names, other.Bundle)
		}
		hint = "it has " + strings.Join(names, ", ")
	}
	return nil, fmt.Errorf("the installation %q in the namespace %s %w %q; %s", in.store.Name, in.store.Namespace, ErrNoBundle, bundle, hint)
}

// Pause has a bundle's rules write nothing until Resume, also after a restart. Admission goes on.
func (in *Installation) Pause(ctx context.Context, bundle string) error {
	return in.setPaused(ctx, bundle, true)
}

// Resume ends a pause.
func (in *Installation) Resume(ctx context.Context, bundle string) error {
	return in.setPaused(ctx, bundle, false)
}

func (in *Installation) setPaused(ctx context.Context, bundle string, paused bool) error {
	if _, err := in.state(ctx, bundle); err != nil {
		return err
	}
	return in.store.SetPaused(ctx, bundle, paused)
}

var revisionForm = regexp.MustCompile(`^[0-9a-f]{12}$`)

// Approve lets one revision of a bundle go on although it deletes or breaks something, or has it tried again
// after it was rolled back. It may be one that is still to come. "" is the one that waits now, which it returns.
func (in *Installation) Approve(ctx context.Context, bundle, revision string) (approved string, err error) {
	state, err := in.state(ctx, bundle)
	if err != nil {
		return "", err
	}
	if revision == "" {
		if phase := state.Rollout.Phase; phase != rollout.Held && phase != rollout.RolledBack {
			return "", fmt.Errorf("the bundle %q is %s, and no revision waits for approval; name one that is to come with --revision", bundle, state.Summary())
		}
		revision = state.Rollout.Next
	}
	if !revisionForm.MatchString(revision) {
		return "", fmt.Errorf("%q is no revision; operon lint prints one, of 12 hex digits", revision)
	}
	return revision, in.store.Approve(ctx, bundle, revision)
}

// Revisions loads the last good revision of every bundle that has one, by name. It needs the right to read the installation's Secrets.
func (in *Installation) Revisions(ctx context.Context) (bundles []*rules.Bundle, err error) {
	states, err := in.store.States(ctx)
	if err != nil {
		return nil, err
	}
	for _, state := range states {
		if state.Rollout.Stable == "" {
			continue
		}
		bundle, err := in.store.LoadRevision(ctx, state.Bundle, state.Rollout.Stable, in.constants)
		if err != nil {
			return nil, err
		}
		bundles = append(bundles, bundle)
	}
	return bundles, nil
}
