package rules

import (
	"encoding/json"
	"regexp"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// validatedField is a field of an API that has x-kubernetes-validations.
type validatedField struct {
	validations *syntax.Node
	schema      map[string]any
}

// validations compiles a field's rules as the API server will, which refuses the whole CRD if one fails.
func (l *linter) validations(f validatedField) {
	results, err := compileValidations(f.schema)
	if err != nil {
		l.add(f.validations.Pos, SeverityError, "%s: %v", validationsKey, err)
		return
	}
	for i, result := range results {
		entry := f.validations.Items[i]
		if strings.TrimSpace(entry.Get("rule").Text()) == "" {
			l.add(entry.Pos, SeverityError, "a validation needs a rule, such as self == oldSelf")
		}
		for key, fault := range map[string]*apiservercel.Error{"rule": result.Error, "messageExpression": result.MessageExpressionError} {
			if expression := entry.Get(key); expression != nil && fault != nil {
				firstLine, _, _ := strings.Cut(fault.Detail, "\n")
				l.add(expression.Pos, SeverityError, "the API server refuses this %s: %s", key, compilerPreamble.ReplaceAllString(firstLine, ""))
			}
		}
	}
}

var compilerPreamble = regexp.MustCompile(`^.*ERROR: <input>:-?\d+:-?\d+: `)

// compileValidations returns a result for each of a schema's own rules.
func compileValidations(schema map[string]any) ([]schemacel.CompilationResult, error) {
	text, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	var written apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(text, &written); err != nil {
		return nil, err
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &internal, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	self := model.SchemaDeclType(structural, structural.XEmbeddedResource)
	// The environment for stored expressions has the functions of every release.
	environments := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	return schemacel.Compile(structural, self, celconfig.PerCallLimit, environments, schemacel.StoredExpressionsEnvLoader())
}
