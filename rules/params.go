package rules

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/redact"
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
			values := p.of(bundle.Name())
			for _, f := range bundle.Value.Fields {
				values[f.Name()] = given{at: f.Key.Pos, value: f.Value.Data()}
			}
		}
	}
	return errs.Err()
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

var schemaKeys = strings.Fields(`type default description secret enum pattern format minimum maximum minLength maxLength
	minItems maxItems uniqueItems items properties additionalProperties required nullable oneOf anyOf`)

// params checks the declarations and the given values, and returns the values in force.
func (l *loader) params(declared *syntax.Node) map[string]any {
	values := map[string]any{}
	for _, f := range l.mapping(declared, "params").Fields {
		values[f.Name()] = l.param(f)
	}
	supplied, named := l.options.Params.given[l.bundle.Name]
	if !named {
		l.checkMisspeltName(values)
	}
	for name, g := range supplied {
		if _, known := values[name]; !known {
			l.errs.Addf(g.at, "bundle %q has no parameter %q%s", l.bundle.Name, name, syntax.Suggest(name, slices.Collect(maps.Keys(values))))
		}
	}
	return values
}

// param returns the value in force of one declared parameter.
func (l *loader) param(f syntax.Field) (value any) {
	name := f.Name()
	d := l.section(f.Value, "a parameter", schemaKeys...)
	schema := l.schema(d)
	secret := d.flag("secret")
	fallback := d.Get("default")
	if fallback != nil {
		value = l.checkParam(name, schema, given{at: fallback.Pos, value: fallback.Data()}, secret)
	}
	g, isGiven := l.options.Params.given[l.bundle.Name][name]
	if g.text != nil && schema.Type.Contains("string") {
		g.value = *g.text
	}
	switch {
	case isGiven && g.value != nil:
		value = l.checkParam(name, schema, g, secret)
	case isGiven && !schema.Nullable:
		// A file that was cut short, or a template whose variable was not set, must not bring the default back.
		l.errs.Addf(g.at, "parameter %q has no value; give it one, or leave the key out for its default", name)
	case fallback == nil:
		l.errs.Addf(f.Key.Pos, "parameter %q has no default; give it with --params or --set %s.%[1]s=…", name, l.bundle.Name)
	}
	if secret {
		l.bundle.SecretParams = append(l.bundle.SecretParams, name)
		l.bundle.Secrets = append(l.bundle.Secrets, redact.Scalars(value)...)
	}
	return value
}

// checkMisspeltName refuses to run on the defaults where values that the
// bundle declares stand under a name that is nearly its own, and no other's.
func (l *loader) checkMisspeltName(declared map[string]any) {
	for other, values := range l.options.Params.given {
		isKnown := slices.Contains(l.options.Bundles, other) || slices.Contains(Builtin(), builtinPrefix+other)
		isNear := nearlySame(other, l.bundle.Name) || other == l.bundle.Folder.Path || other == filepath.Base(l.bundle.Folder.Path)
		if isKnown || !isNear {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if _, fits := declared[name]; fits {
				l.errs.Addf(values[name].at, "no bundle %q is loaded; did you mean %q? If not, add %[2]s: {} to the parameters", other, l.bundle.Name)
				break
			}
		}
	}
}

// nearlySame reports whether two names differ only in case, in separators and in up to two letters.
func nearlySame(a, b string) bool {
	bare := strings.NewReplacer("-", "", "_", "", ".", "", " ", "")
	a = bare.Replace(strings.ToLower(a))
	b = bare.Replace(strings.ToLower(b))
	return max(len(a)-len(b), len(b)-len(a)) <= 2 && levenshtein.ComputeDistance(a, b) <= 2
}

func (l *loader) schema(d section) *spec.Schema {
	schema := &spec.Schema{}
	d.need("type")
	if d.choice("type", "string", "integer", "number", "boolean", "array", "object") == "" {
		return schema
	}
	text, err := json.Marshal(d.Data())
	if err == nil {
		err = json.Unmarshal(text, schema)
	}
	if err != nil {
		l.errs.Addf(d.Pos, "not an OpenAPI schema: %w", err)
		return &spec.Schema{}
	}
	if strings.Contains(string(text), `"$ref":`) {
		l.errs.Addf(d.Pos, "a parameter's schema cannot use $ref; write it out, or use a YAML anchor")
		return &spec.Schema{}
	}
	return schema
}

// checkParam validates a value, and gives a number the type that its schema declares.
func (l *loader) checkParam(name string, schema *spec.Schema, g given, secret bool) any {
	for _, err := range validate.NewSchemaValidator(schema, nil, name, strfmt.Default).Validate(g.value).Errors {
		message := strings.Replace(err.Error(), " in body ", " ", 1)
		if secret {
			message = name + " does not fit its schema"
		}
		if strings.Contains(message, "must be of type string") {
			message += "; put it in quotes"
		} else if strings.Contains(message, "must be of type boolean") {
			message += "; write true or false, without quotes"
		}
		l.errs.Addf(g.at, "parameter %s", message)
	}
	switch number := g.value.(type) {
	case int64:
		if schema.Type.Contains("number") {
			return float64(number)
		}
	case float64:
		if schema.Type.Contains("integer") {
			return int64(number)
		}
	}
	return g.value
}
