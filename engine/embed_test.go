package engine

import (
	"testing"
	"testing/fstest"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/client-go/rest"
)

func TestAProgramBringsBundlesAndFunctions(t *testing.T) {
	kind := cel.Function("ourKind", cel.Overload("our_kind", nil, cel.StringType,
		cel.FunctionBinding(func(...ref.Val) ref.Val { return types.String("Secret") })))
	e, err := New(&rest.Config{Host: "http://127.0.0.1:1"}, Options{
		FS: fstest.MapFS{
			"own/bundle.yaml": {Data: []byte("{kind: Bundle, name: own}\n---\n{kind: Rule, name: r, watch: {apiVersion: v1, kind: '${ourKind()}'}}")},
		},
		Functions: []cel.EnvOption{kind},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer e.stopCaches()
	folders := e.loader.read(nil)
	if len(folders) != 1 {
		t.Fatalf("read %d folders, want one", len(folders))
	}
	b, err := folders[0].Load(e.loader.constants)
	if err != nil || b.Rules[0].Watch.Kind.Kind != "Secret" {
		t.Errorf("got %+v, %v; want a rule that watches Secrets", b, err)
	}
}
