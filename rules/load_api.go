package rules

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

const (
	keepUnknown    = "x-kubernetes-preserve-unknown-fields"
	intOrString    = "x-kubernetes-int-or-string"
	validationsKey = "x-kubernetes-validations"
)

var (
	apiKind    = regexp.MustCompile(`^[A-Z][a-zA-Z0-9]{0,58}$`)
	fieldTypes = []string{"string", "integer", "number", "boolean", "array", "object"}
	fieldKeys  = strings.Fields(`type required column default description enum pattern format minimum maximum
		exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties
		items properties additionalProperties nullable oneOf anyOf allOf not x-kubernetes-validations x-kubernetes-list-type
		x-kubernetes-list-map-keys x-kubernetes-map-type x-kubernetes-embedded-resource ` + keepUnknown + " " + intOrString)
)

// apiLoader turns one API document into a CRD.
type apiLoader struct {
	l       *loader
	columns []any
}

func (l *loader) api(doc *syntax.Node) {
	d := l.section(doc, "an API", documentKeys("name", "group", "version", "scope", "plural", "shortNames", "spec", "status")...)
	group := d.text("group")
	if !strings.Contains(group, ".") || len(validation.IsDNS1123Subdomain(group)) > 0 {
		d.errorf("group", "an API needs a group: a lower-case domain of yours with a dot in it, such as shop.example.com")
	}
	names := apiNames(d)
	name := names["plural"].(string) + "." + group
	if crdNamed(l.bundle.CRDs, name) != nil {
		d.errorf("name", "the bundle has the CRD %s already; remove one of the two", name)
	}
	a := &apiLoader{l: l}
	schema := a.root(d)
	l.bundle.CRDs = append(l.bundle.CRDs, map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   map[string]any{"name": name},
		"spec": map[string]any{
			"group": group,
			"names": names,
			"scope": cmp.Or(d.choice("scope", "Namespaced", "Cluster"), "Namespaced"),
			"versions": []any{map[string]any{
				"name":                     checkLabel(d, "version", cmp.Or(d.text("version"), "v1")),
				"served":                   true,
				"storage":                  true,
				"subresources":             map[string]any{"status": map[string]any{}},
				"additionalPrinterColumns": append(a.columns, column("Ready", "string", `.status.conditions[?(@.type=="Ready")].status`)),
				"schema":                   map[string]any{"openAPIV3Schema": schema},
			}},
		},
	})
}

func apiNames(d section) map[string]any {
	kind := d.text("name")
	if !apiKind.MatchString(kind) {
		d.errorf("name", "an API's name is the kind of its objects, such as WebApp: a capital, then letters and digits, at most 59 in all")
	}
	singular := strings.ToLower(kind)
	names := map[string]any{"kind": kind, "singular": singular, "plural": pluralOf(singular)}
	if d.has("plural") {
		names["plural"] = checkLabel(d, "plural", d.text("plural"))
	}
	var short []any
	for _, name := range d.texts("shortNames") {
		short = append(short, checkLabel(d, "shortNames", name))
	}
	if short != nil {
		names["shortNames"] = short
	}
	return names
}

func checkLabel(d section, key, text string) string {
	if len(validation.IsDNS1035Label(text)) > 0 {
		d.errorf(key, "%s cannot be %q; start with a lower-case letter, and go on with those, digits and dashes", key, text)
	}
	return text
}

var (
	takesEs  = regexp.MustCompile(`(s|x|z|ch|sh)$`)
	takesIes = regexp.MustCompile(`[^aeiou]y$`)
)

// pluralOf names stored objects, so what it gives must never change.
func pluralOf(word string) string {
	switch {
	case takesEs.MatchString(word):
		return word + "es"
	case takesIes.MatchString(word):
		return strings.TrimSuffix(word, "y") + "ies"
	}
	return word + "s"
}

func column(name, valueType, path string) map[string]any {
	return map[string]any{"name": name, "type": valueType, "jsonPath": path}
}

// root returns the schema of a whole object.
func (a *apiLoader) root(d section) map[string]any {
	specSchema := map[string]any{"type": "object"}
	a.addFields(specSchema, a.l.mapping(d.Get("spec"), "spec"), ".spec")
	status := map[string]any{"type": "object"}
	statusFields := a.addFields(status, a.l.mapping(d.Get("status"), "status"), ".status")
	if own := d.Get("status").Get("conditions"); own != nil {
		a.l.errs.Addf(own.Pos, "every API has status.conditions; leave it out")
	}
	statusFields["conditions"] = map[string]any{"type": "array", "items": map[string]any{"type": "object", keepUnknown: true}}

	root := map[string]any{"type": "object", "properties": map[string]any{"spec": specSchema, "status": status}}
	if specSchema["required"] != nil {
		root["required"] = []any{"spec"}
	} else {
		// Without this, an object that leaves spec out would get none of its defaults.
		specSchema["default"] = map[string]any{}
	}
	if description := d.Get("description").Text(); description != "" {
		root["description"] = description
	}
	return root
}

// addFields gives an object's schema its properties, which it returns, and the list of those that are required.
// path is the object's JSONPath, or "" inside a list or a map.
func (a *apiLoader) addFields(object map[string]any, fields *syntax.Node, path string) map[string]any {
	properties := map[string]any{}
	required, _ := object["required"].([]any)
	for _, f := range fields.Fields {
		inner := ""
		if path != "" {
			inner = path + "." + strings.ReplaceAll(f.Name(), ".", `\.`)
		}
		properties[f.Name()] = a.field(f.Value, inner)
		if flag := f.Value.Get("required"); flag != nil && flag.Value == true && !slices.Contains(required, any(f.Name())) {
			required = append(required, f.Name())
		}
	}
	object["properties"] = properties
	if len(required) > 0 {
		object["required"] = required
	}
	return properties
}

// field returns the schema of a field as a CRD has it. path is as in addFields.
func (a *apiLoader) field(n *syntax.Node, path string) map[string]any {
	schema, isMap := n.Data().(map[string]any)
	if !isMap {
		a.l.errs.Addf(n.Pos, "a field is an OpenAPI schema, such as {type: string}")
		return map[string]any{}
	}
	errorsBefore := len(a.l.errs)
	d := a.l.section(n, "a field", fieldKeys...)
	fieldType := d.oneOf("type", d.Get("type").Text(), fieldTypes)
	if d.Get("type").Text() == "" && schema[intOrString] != true && schema[keepUnknown] != true {
		d.errorf("type", "a field needs a type; choose from %s", strings.Join(fieldTypes, ", "))
	}
	if _, isFlag := schema["required"].(bool); isFlag {
		delete(schema, "required") // addFields moves it to the object
	} else if d.has("required") && d.Get("required").Kind != syntax.List {
		d.errorf("required", "required must be true or false")
	}
	delete(schema, "column")
	if d.has("column") {
		a.addColumn(d, fieldType, path)
	}
	switch fieldType {
	case "array":
		d.need("items")
		if d.has("items") {
			schema["items"] = a.field(d.Get("items"), "")
		}
		d.forbid("is for type: object", "properties", "additionalProperties")
	case "object":
		a.object(d, schema, path)
	default:
		d.forbid("is for type: object", "properties", "additionalProperties")
		d.forbid("is for type: array", "items")
	}
	if len(a.l.errs) == errorsBefore {
		checkFieldSchema(d, schema)
	}
	if len(a.l.errs) == errorsBefore && d.has(validationsKey) {
		a.l.validatedFields = append(a.l.validatedFields, validatedField{validations: d.Get(validationsKey), schema: schema})
	}
	return schema
}

func (a *apiLoader) object(d section, schema map[string]any, path string) {
	d.forbid("is for type: array", "items")
	switch {
	case d.has("properties"):
		d.forbid("cannot stand beside properties in a CRD; give one of the two", "additionalProperties")
		a.addFields(schema, a.l.mapping(d.Get("properties"), "properties"), path)
	case d.has("additionalProperties"):
		schema["additionalProperties"] = a.field(d.Get("additionalProperties"), "")
	default:
		// The server would otherwise drop all that is written there.
		schema[keepUnknown] = true
	}
}

func (a *apiLoader) addColumn(d section, fieldType, path string) {
	heading := d.Get("column").Text()
	switch {
	case heading == "":
		d.errorf("column", "column is the heading under which kubectl get shows the field, such as URL")
	case path == "" || fieldType == "array" || fieldType == "object":
		d.errorf("column", "a column shows one value, so it cannot be a list or a map, or lie in one")
	case d.Get("format").Text() == "date-time":
		a.columns = append(a.columns, column(heading, "date", path))
	default:
		a.columns = append(a.columns, column(heading, cmp.Or(fieldType, "string"), path))
	}
}

// checkFieldSchema finds values that the API server would refuse in a CRD.
func checkFieldSchema(d section, schema map[string]any) {
	var typed spec.Schema
	text, err := json.Marshal(schema)
	if err == nil {
		err = json.Unmarshal(text, &typed)
	}
	if err != nil {
		d.l.errs.Addf(d.Pos, "not an OpenAPI schema: %w", err)
		return
	}
	if strings.Contains(string(text), `"$ref":`) {
		d.l.errs.Addf(d.Pos, "a field's schema cannot use $ref; write it out, or use a YAML anchor")
		return
	}
	if _, err := regexp.Compile(typed.Pattern); err != nil {
		d.errorf("pattern", "pattern: %w", err)
		return
	}
	if !d.has("default") {
		return
	}
	for _, err := range validate.NewSchemaValidator(&typed, nil, "default", strfmt.Default).Validate(schema["default"]).Errors {
		d.errorf("default", "%s", strings.Replace(err.Error(), " in body ", " ", 1))
	}
}
