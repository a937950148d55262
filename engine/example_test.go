package engine_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strings"
	"testing/fstest"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/client-go/rest"

	"github.com/operon-dev/operon/engine"
)

// An operator as a program of its own: it carries its bundle, and gives that a function written in Go.
func ExampleNew() {
	bundles := fstest.MapFS{ // or an embed.FS
		"greeter/bundle.yaml": {Data: []byte(`
kind: Bundle
name: greeter
---
kind: Rule
name: greet
watch: {apiVersion: v1, kind: Namespace, labels: greet}
steps:
  - name: greeting
    apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: greeting, namespace: "${self.metadata.name}"}
      data: {text: "${shout(self.metadata.name)}"}
`)},
	}
	shout := cel.Function("shout", cel.Overload("shout_string", []*cel.Type{cel.StringType}, cel.StringType,
		cel.UnaryBinding(func(text ref.Val) ref.Val {
			return types.String(strings.ToUpper(string(text.(types.String))) + "!")
		})))

	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	e, err := engine.New(config, engine.Options{Name: "greeter", FS: bundles, Functions: []cel.EnvOption{shout}})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := e.Run(ctx); err != nil {
		log.Print(err)
	}
}
