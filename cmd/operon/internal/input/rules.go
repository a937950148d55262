package input

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/operon-dev/operon/rules"
)

// Rules names bundles and their parameters, as the command line does.
type Rules struct {
	Dirs, ParamFiles, Sets []string
	// Namespace is operon's own.
	Namespace string
}

// AddFlags adds --rules and the flags of AddParamFlags.
func (r *Rules) AddFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&r.Dirs, "rules", nil, "a bundle's folder, a folder of bundles, or builtin:NAME; may be repeated")
	r.AddParamFlags(flags)
}

// AddParamFlags adds --params, --set and --operon-namespace.
func (r *Rules) AddParamFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&r.ParamFiles, "params", nil, "a file that holds {BUNDLE: {name: value}}; may be repeated")
	flags.StringArrayVar(&r.Sets, "set", nil, "one parameter, as BUNDLE.name=value; may be repeated")
	flags.StringVar(&r.Namespace, "operon-namespace", rules.DefaultNamespace, "the namespace that operon runs in")
}

// Options reads the parameters.
func (r Rules) Options() (rules.Options, error) {
	params, _, err := rules.ReadParams(r.ParamFiles, r.Sets)
	return rules.Options{Namespace: r.Namespace, Params: params}, err
}

// Folders reads the bundles' files. A path that has no bundle gives a Folder with an error.
func (r Rules) Folders() (folders []rules.Folder) {
	for _, dir := range r.Dirs {
		found := rules.Read(dir)
		if len(found) == 0 {
			found = []rules.Folder{{Path: dir, Err: fmt.Errorf("%s holds no bundle; operon init makes one", dir)}}
		}
		folders = append(folders, found...)
	}
	return folders
}

// Load loads every bundle, and reports every error.
func (r Rules) Load() ([]*rules.Bundle, error) {
	if len(r.Dirs) == 0 {
		return nil, errors.New("name the rules with --rules DIR or --rules builtin:NAME")
	}
	options, err := r.Options()
	if err != nil {
		return nil, err
	}
	return r.LoadFrom(r.Folders(), options)
}

// Reload loads the files of bundles again, with these parameters laid over theirs. Each keeps the layers that it has.
func (r Rules) Reload(bundles []*rules.Bundle) ([]*rules.Bundle, error) {
	options, err := r.Options()
	if err != nil {
		return nil, err
	}
	var folders []rules.Folder
	for _, b := range bundles {
		folders = append(folders, b.Folder)
		options.Params.Inherit(b)
	}
	reloaded, err := r.LoadFrom(folders, options)
	for i, b := range reloaded {
		reloaded[i] = b.WithLayers(bundles[i].Layers)
	}
	return reloaded, err
}

// LoadFrom loads folders that have been read already.
func (r Rules) LoadFrom(folders []rules.Folder, options rules.Options) ([]*rules.Bundle, error) {
	bundles, err := loadEach(folders, options)
	if err != nil {
		return nil, err
	}
	return r.Together(bundles)
}

// Together combines bundles that were loaded one by one, and finds what is wrong only between them.
// A file of parameters may name other bundles too, as an installation's does. A --set may not.
func (r Rules) Together(bundles []*rules.Bundle) ([]*rules.Bundle, error) {
	set, _, err := rules.ReadParams(nil, r.Sets)
	if err != nil {
		return nil, err
	}
	return combine(bundles, set)
}

// Load loads bundles that are to run together, and refuses parameters for any other.
func Load(folders []rules.Folder, options rules.Options) ([]*rules.Bundle, error) {
	bundles, err := loadEach(folders, options)
	if err != nil {
		return nil, err
	}
	return combine(bundles, options.Params)
}

func loadEach(folders []rules.Folder, options rules.Options) ([]*rules.Bundle, error) {
	bundles := make([]*rules.Bundle, len(folders))
	errs := make([]error, len(folders))
	options.Bundles = rules.Names(folders)
	for i, folder := range folders {
		bundles[i], errs[i] = folder.Load(options)
	}
	return bundles, errors.Join(errs...)
}

// combine refuses a name that is taken twice, and those of the parameters that are for none of the bundles.
func combine(bundles []*rules.Bundle, params rules.Params) ([]*rules.Bundle, error) {
	var errs []error
	var names []string
	for _, b := range bundles {
		if first := slices.Index(names, b.Name); first >= 0 {
			errs = append(errs, fmt.Errorf("%s and %s are both named %q; leave one out, or rename it", bundles[first].Folder.Path, b.Folder.Path, b.Name))
		}
		names = append(names, b.Name)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return rules.Combine(bundles), params.Unused(names)
}
