package rules

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Params holds parameter values for any number of bundles. The zero value is
// empty, and a later value replaces an earlier one.
type Params struct {
	given map[string]map[string]given
}

type given struct {
	at    Pos
	value any
	// text is the value as typed on the command line, which a string parameter takes as it is.
	text *string
}

// ReadParams reads parameters files and then BUNDLE.name=value assignments, and
// reports every error. The hash identifies the files' content, valid or not.
func ReadParams(files, assignments []string) (params Params, hash string, err error) {
	var errs []error
	for _, file := range files {
		data, err := readParamsFile(file)
		if err == nil {
			err = params.Parse(file, data)
		}
		errs = append(errs, err)
		hash += fmt.Sprintf("%x", sha256.Sum256(data))
	}
	for _, assignment := range assignments {
		errs = append(errs, params.Set(assignment))
	}
	return params, hash, errors.Join(errs...)
}

// readParamsFile takes a pipe too, as --params <(…) gives one.
func readParamsFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFolderSize+1))
	if len(data) > maxFolderSize {
		return nil, fmt.Errorf("%s: the file is %w", name, errTooLarge)
	}
	return data, err
}

// Parse adds the values of a file that holds {BUNDLE: {name: value}}. Its error is an Errors.
//
// It refuses what a failed export or a copy that was cut short leaves, since
// that would put parameters back to their defaults.
func (p *Params) Parse(file string, data []byte) error {
	var errs Errors
	docs := (&syntax.Parser{Errors: &errs}).Parse(file, data)
	concealSource(errs)
	if len(docs) == 0 && len(errs) == 0 && file != os.DevNull {
		errs.Addf(Pos{File: file}, "the file is empty, or has only comments; to give no parameters, write {} in it")
	}
	for _, doc := range docs {
		if doc.Kind != syntax.Map {
			errs.Addf(doc.Pos, "a parameters file holds {BUNDLE: {name: value}}")
		}
		for _, bundle := range doc.Fields {
			switch {
			case bundle.Value.IsNull():
				errs.Addf(bundle.Key.Pos, "nothing follows %q; indent its parameters under it, or write %[1]s: {} to give none", bundle.Name())
			case bundle.Value.Kind != syntax.Map:
				errs.Addf(bundle.Key.Pos, "%q must be a bundle's name, with its parameters indented under it", bundle.Name())
			}
			p.of(bundle.Name()) // a bundle with {} counts as named
			for _, f := range bundle.Value.Fields {
				p.Add(bundle.Name(), f.Name(), f)
			}
		}
	}
	return errs.Err()
}

// Add gives a parameter the value of a field in a file, at which its errors will point.
func (p *Params) Add(bundle, name string, f Field) {
	p.of(bundle)[name] = given{at: f.Key.Pos, value: f.Value.Data()}
}

// Set adds one value, written BUNDLE.name=value.
func (p *Params) Set(assignment string) error {
	key, text, hasValue := strings.Cut(assignment, "=")
	bundle, name, hasName := strings.Cut(key, ".")
	if !hasValue || !hasName {
		return fmt.Errorf("--set %s: write BUNDLE.name=value", key)
	}
	g := given{at: Pos{File: "--set " + key}, value: text, text: &text}
	if docs := (&syntax.Parser{Errors: &Errors{}}).Parse("", []byte(text)); len(docs) == 1 {
		g.value = docs[0].Data()
	}
	p.of(bundle)[name] = g
	return nil
}

// of returns the values of a bundle, to add to.
func (p *Params) of(bundle string) map[string]given {
	if p.given == nil {
		p.given = map[string]map[string]given{}
	}
	if p.given[bundle] == nil {
		p.given[bundle] = map[string]given{}
	}
	return p.given[bundle]
}

// Inherit gives each parameter of a bundle that has no value here the one that it has there.
func (p *Params) Inherit(b *Bundle) {
	for name, value := range b.Params {
		if _, has := p.of(b.Name)[name]; !has {
			p.of(b.Name)[name] = given{at: Pos{File: b.Folder.Path}, value: value}
		}
	}
}

// Over returns these values laid over others.
func (p *Params) Over(under Params) (both Params) {
	for _, layer := range []Params{under, *p} {
		for bundle, values := range layer.given {
			maps.Copy(both.of(bundle), values)
		}
	}
	return both
}

// Given returns the names of a bundle's parameters that have a value here.
func (p *Params) Given(bundle string) []string { return slices.Sorted(maps.Keys(p.given[bundle])) }

// Unused returns an Errors if there are values for a bundle that is not one of these.
func (p *Params) Unused(bundles []string) error {
	var errs Errors
	for bundle, values := range p.given {
		if len(values) > 0 && !slices.Contains(bundles, bundle) {
			first := values[slices.Min(slices.Collect(maps.Keys(values)))]
			errs.Addf(first.at, "no bundle %q is loaded%s", bundle, syntax.Suggest(bundle, bundles))
		}
	}
	return errs.Err()
}
