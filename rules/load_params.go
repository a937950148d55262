package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/redact"
)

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

// wrongType matches the validator's message, which quotes the type that it found as if that were the value.
var wrongType = regexp.MustCompile(`^(.* must be of type (string|boolean|integer|number|array|object)): "(\w+)"$`)

var typeAdvice = map[string]string{
	"string":  "put it in quotes",
	"boolean": "write true or false, without quotes",
	"integer": "write a whole number, without quotes",
	"number":  "write a number with a point for decimals, without quotes",
	"array":   "write a list, such as [a, b]",
	"object":  "write a map, such as {key: value}",
}

// checkParam validates a value, and gives a number the type that its schema declares.
func (l *loader) checkParam(name string, schema *spec.Schema, g given, secret bool) any {
	for _, err := range validate.NewSchemaValidator(schema, nil, name, strfmt.Default).Validate(g.value).Errors {
		message := strings.Replace(err.Error(), " in body ", " ", 1)
		if secret {
			message = name + " does not fit its schema"
		}
		if m := wrongType.FindStringSubmatch(message); m != nil {
			message = fmt.Sprintf("%s, not %s; %s", m[1], m[3], typeAdvice[m[2]])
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
