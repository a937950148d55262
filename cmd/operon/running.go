package main

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// running returns the last good revision of each of the installation's bundles, and notes those whose files say something else.
func running(ctx context.Context, o engine.PreviewOptions) ([]*rules.Bundle, error) {
	installation, err := engine.Connect(o.Cluster, engine.Options{Name: o.Name, Namespace: o.Namespace})
	if err != nil {
		return nil, err
	}
	bundles, err := installation.Revisions(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the running rules: %w", err)
	}
	statuses, err := installation.Status(ctx)
	for _, status := range statuses {
		if status.State != engine.StateRunning && status.Revision != "" {
			o.Note(fmt.Sprintf("%s is %s; its last good revision is %s", status.Name, status.State, status.Revision))
		}
	}
	return bundles, err
}

// mustBeRunning is running for a command that has no other rules.
func mustBeRunning(ctx context.Context, o engine.PreviewOptions) ([]*rules.Bundle, error) {
	bundles, err := running(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("%w; or name the rules with --rules", err)
	}
	if len(bundles) == 0 {
		return nil, fmt.Errorf("the installation %q in the namespace %s runs no bundles; check --operon-name and --operon-namespace, or name the rules with --rules",
			o.Name, o.Namespace)
	}
	return bundles, nil
}

// noteOtherParams warns of a forgotten --params, which would make a diff show what nobody means to change.
func noteOtherParams(note func(string), running, next *rules.Bundle) {
	var differing []string
	for _, name := range slices.Sorted(maps.Keys(running.Params)) {
		if value, declared := next.Params[name]; declared && !reflect.DeepEqual(value, running.Params[name]) {
			differing = append(differing, name)
		}
	}
	if len(differing) > 0 {
		note(fmt.Sprintf("there is no --params, and %s runs with other values of %s", running.Name, strings.Join(differing, ", ")))
	}
}
