package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/operon-dev/operon/engine/internal/controller"
	"github.com/operon-dev/operon/engine/internal/director"
	"github.com/operon-dev/operon/engine/internal/plan"
	"github.com/operon-dev/operon/rules"
)

// loader turns the files into bundles, again whenever they change, and hands them to the director.
type loader struct {
	options    Options
	constants  rules.Options
	metrics    *controller.Metrics
	controller *controller.Controller
	director   *director.Director
	shelf      *shelf

	mu      sync.Mutex // guards the rest, and makes reloads take turns
	folders map[string]*folder
	// warned is the last warning about parameters that no bundle takes.
	warned string
}

// folder is what is known of one bundle's path.
type folder struct {
	// hash identifies the files, and declared is the name that they give, if any.
	hash, declared string
	// tried identifies all that the last load depended on. It gave loaded or loadErr.
	tried   string
	loaded  *rules.Bundle
	loadErr error
	// last is the last revision that the director was given, and err why it has been given no newer one.
	last *rules.Bundle
	err  error
	// name is the one that the director and the metrics know it by.
	name string
}

// checkPaths finds the mistakes on a command line, which no later edit would mend.
func (l *loader) checkPaths() error {
	var errs []error
	for _, path := range l.options.Rules {
		for _, f := range rules.Read(path) {
			if f.Path == path && f.Err != nil && !isDir(path) {
				errs = append(errs, f.Err)
			}
		}
	}
	for _, file := range l.options.ParamFiles {
		if _, err := os.Stat(file); err != nil {
			errs = append(errs, fmt.Errorf("read parameters: %w", err))
		}
	}
	for _, assignment := range l.options.Set {
		errs = append(errs, new(rules.Params).Set(assignment))
	}
	return errors.Join(errs...)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// paths returns what to watch for changes. The edits of a library that is imported later are found by polling.
func (l *loader) paths() []string {
	paths := slices.Concat(l.options.Rules, l.options.ParamFiles)
	for _, path := range l.options.Rules {
		for _, f := range rules.Read(path) {
			paths = append(paths, f.Imports()...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(rules.Builtin(), path) })
}

// reload loads the bundles whose files or parameters have changed.
func (l *loader) reload(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	params, paramsHash, paramsErr := rules.ReadParams(l.options.ParamFiles, l.options.Set)
	shelved := l.shelf.bundles()
	read := l.read(shelved)
	options := l.constants
	options.Bundles = l.names()

	var all []director.Files
	for _, f := range read {
		state := l.folders[f.Path]
		f.Err = cmp.Or(f.Err, paramsErr)
		own := shelved[f.Path]
		if try := fmt.Sprint(state.hash, paramsHash, own.paramsHash, options.Bundles, f.Err); state.tried != try {
			state.tried = try
			options.Params = params.Over(own.params)
			state.loaded, state.loadErr = f.Load(options)
		}
		name, nameErr := l.nameOf(f.Path, all)
		all = append(all, l.report(ctx, f.Path, name, cmp.Or(state.loadErr, nameErr)))
	}
	l.director.SetFiles(all)
	l.warnOfUnused(params)
}

// read reads every folder, and forgets those that are gone. The folders that keep the name under which they have run come first.
func (l *loader) read(shelved map[string]shelvedBundle) (read []rules.Folder) {
	for _, path := range l.options.Rules {
		for _, f := range rules.Read(path) {
			read = append(read, l.withContents(f)...)
		}
	}
	if l.options.FS != nil {
		read = append(read, rules.ReadFS(l.options.FS, ".")...)
	}
	for _, path := range slices.Sorted(maps.Keys(shelved)) {
		read = append(read, shelved[path].folder)
	}
	present := map[string]*folder{}
	read = slices.DeleteFunc(read, func(f rules.Folder) bool {
		isRepeat := present[f.Path] != nil
		present[f.Path] = cmp.Or(l.folders[f.Path], &folder{})
		return isRepeat
	})
	for path, state := range l.folders {
		if present[path] == nil {
			l.metrics.LoadErrors.DeleteLabelValues(state.name)
		}
	}
	l.folders = present
	for _, f := range read {
		if state, hash := l.folders[f.Path], f.Hash(); state.hash != hash {
			state.hash = hash
			state.declared = f.Name()
		}
	}
	var holders, newcomers []rules.Folder
	for _, f := range read {
		former := l.formerName(f.Path)
		if former != "" && former == cmp.Or(l.folders[f.Path].declared, former) {
			holders = append(holders, f)
		} else {
			newcomers = append(newcomers, f)
		}
	}
	return append(holders, newcomers...)
}

// formerName returns the name under which the bundle at a path has last run, or "".
func (l *loader) formerName(path string) string {
	if last := l.folders[path].last; last != nil {
		return last.Name
	}
	return l.director.StoredName(path)
}

// withContents returns a folder, or if it cannot be read the folders that were in it: they are not known to be gone.
func (l *loader) withContents(f rules.Folder) (folders []rules.Folder) {
	for _, known := range slices.Sorted(maps.Keys(l.folders)) {
		if f.Err != nil && strings.HasPrefix(known, filepath.Clean(f.Path)+string(filepath.Separator)) {
			folders = append(folders, rules.Folder{Path: known, Err: f.Err})
		}
	}
	if len(folders) == 0 {
		return []rules.Folder{f}
	}
	return folders
}

// names returns the names of the bundles that run together.
func (l *loader) names() (names []string) {
	for path, state := range l.folders {
		names = append(names, cmp.Or(state.declared, l.knownName(path)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var (
	bundleName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$`)
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
)

// knownName returns the name of the bundle at a path, also if its files are too broken to give it, or "".
func (l *loader) knownName(path string) string {
	state := l.folders[path]
	switch {
	case state.loaded != nil:
		return state.loaded.Name
	case state.last != nil:
		return state.last.Name
	case bundleName.MatchString(state.declared):
		return state.declared
	}
	return l.director.StoredName(path)
}

// nameOf returns a name for the bundle at a path that none of the others has. The error says that it is not the bundle's own.
func (l *loader) nameOf(path string, others []director.Files) (name string, err error) {
	holder := func(name string) int {
		return slices.IndexFunc(others, func(f director.Files) bool { return f.Name == name })
	}
	name = l.knownName(path)
	if i := holder(name); i >= 0 {
		err = fmt.Errorf("%s: the bundle %q is loaded from %s already; remove or rename one", path, name, others[i].Path)
	} else if name != "" {
		return name, nil
	}
	if former := l.formerName(path); former != "" && holder(former) < 0 && !slices.Contains(l.names(), former) {
		return former, err // which then goes on, as after any other bad edit
	}
	base := notInName.ReplaceAllString(strings.ToLower(filepath.Base(path)), "-")
	base = cmp.Or(strings.Trim(fmt.Sprintf("%.36s", base), "-"), "bundle")
	name = base
	for n := 2; holder(name) >= 0 || slices.Contains(l.names(), name); n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return name, err
}

// report tells the log, the metrics and the cluster what is news about a folder, and returns what the director is to know.
func (l *loader) report(ctx context.Context, path, name string, err error) director.Files {
	state := l.folders[path]
	log := l.options.Log.With(zap.String("bundle", name))
	if state.name != name {
		l.metrics.LoadErrors.DeleteLabelValues(state.name)
		state.name = name
	}
	if err != nil {
		l.metrics.LoadErrors.WithLabelValues(name).Set(1)
		if state.err == nil || state.err.Error() != err.Error() {
			state.err = &loadError{err}
			l.metrics.Reloads.WithLabelValues(name, "error").Inc()
			log.Error("the bundle does not load; any earlier version goes on", zap.Error(err))
			l.controller.Tell(ctx, name, plan.Event{Warning: true, Reason: "LoadFailed", Message: err.Error()})
		}
		return director.Files{Name: name, Path: path, Err: state.err}
	}

	l.metrics.LoadErrors.WithLabelValues(name).Set(0)
	if state.err != nil {
		state.err = nil
		log.Info("the bundle loads again", zap.String("revision", state.loaded.Revision))
	}
	if state.last == nil || state.last.Revision != state.loaded.Revision {
		state.last = state.loaded
		l.metrics.Reloads.WithLabelValues(name, "success").Inc()
	}
	return director.Files{Name: name, Path: path, Bundle: state.last}
}

// loadError makes any error comparable, so that the director can tell whether it is news.
type loadError struct{ cause error }

func (e *loadError) Error() string { return e.cause.Error() }
func (e *loadError) Unwrap() error { return e.cause }

func (l *loader) warnOfUnused(params rules.Params) {
	var names []string
	for _, state := range l.folders {
		if state.err != nil {
			return // its name may not be known
		}
		names = append(names, state.name)
	}
	message := ""
	if len(names) == 0 {
		message = "no bundle is in " + strings.Join(l.options.Rules, ", ")
	} else if err := params.Unused(names); err != nil {
		message = "some parameters are not used: " + err.Error()
	}
	if message != "" && message != l.warned {
		l.options.Log.Warn(message)
	}
	l.warned = message
}
