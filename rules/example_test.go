package rules_test

import (
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/rules"
)

// A program can carry its bundles with it, as in an embed.FS.
func ExampleReadFS() {
	files := fstest.MapFS{
		"bundles/shop/bundle.yaml": {Data: []byte("{kind: Bundle, name: shop}")},
		"bundles/shop/rule.yaml":   {Data: []byte("{kind: Rule, name: tills, watch: {apiVersion: v1, kind: ConfigMap}}")},
	}
	for _, folder := range rules.ReadFS(files, "bundles") {
		bundle, err := folder.Load(rules.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(folder.Path, bundle.Name, bundle.Rules[0].Name)
	}
	// Output: bundles/shop shop tills
}

// A program can give its bundles functions of its own.
func ExampleOptions_functions() {
	shout := cel.Function("shout", cel.Overload("shout_string", []*cel.Type{cel.StringType}, cel.StringType,
		cel.UnaryBinding(func(text ref.Val) ref.Val {
			return types.String(strings.ToUpper(string(text.(types.String))) + "!")
		})))
	folder := rules.Folder{Files: map[string][]byte{
		"bundle.yaml": []byte(`{kind: Bundle, name: shop, let: {sign: "${shout('open')}"}}`),
	}}

	bundle, err := folder.Load(rules.Options{Functions: []cel.EnvOption{shout}})
	if err != nil {
		log.Fatal(err)
	}
	sign, err := bundle.Compile("sign", "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sign.Eval(bundle.Start(nil)))

	_, err = folder.Load(rules.Options{})
	fmt.Println(strings.Contains(err.Error(), `unknown function "shout"`))
	// Output:
	// OPEN! true <nil>
	// true
}
