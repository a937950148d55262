package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules"
)

func withSecretParams(t *testing.T, documents string) (rules.Folder, rules.Options) {
	t.Helper()
	const bundle = `
kind: Bundle
name: test
params:
  login: {type: object, secret: true}
  dsn: {type: string, secret: true}
  plain: {type: string, default: x}
`
	var options rules.Options
	if err := options.Params.Parse("params.yaml", []byte(`test: {login: {token: opensesame, pin: 73519046}, dsn: "app:swordfish@db"}`)); err != nil {
		t.Fatal(err)
	}
	return rules.Folder{Path: "test", Files: map[string][]byte{"bundle.yaml": []byte(bundle + documents)}}, options
}

func TestParameterOfAnyTypeCanBeSecret(t *testing.T) {
	folder, options := withSecretParams(t, "")
	b, err := folder.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"73519046", "opensesame", "app:swordfish@db"}; !slices.Equal(b.Secrets, want) {
		t.Errorf("the secrets are %q, want %q", b.Secrets, want)
	}
	if want := []string{"login", "dsn"}; !slices.Equal(b.SecretParams, want) {
		t.Errorf("the secret parameters are %q, want %q", b.SecretParams, want)
	}
}

func TestErrorOfAConstantShowsNoSecretParameter(t *testing.T) {
	for _, part := range []string{"params.login.token", "string(params.login.pin)", "params.dsn.split(':')[1]"} {
		folder, options := withSecretParams(t, "sources:\n  pods:\n    apiVersion: v1\n    kind: Pod\n    name: ${{'a':'b'}["+part+"]}\n")
		_, err := folder.Load(options)
		for _, said := range []string{fmt.Sprint(err), fmt.Sprint(folder.Lint(options, nil))} {
			leaks := slices.ContainsFunc([]string{"opensesame", "73519046", "swordfish"}, func(secret string) bool { return strings.Contains(said, secret) })
			if leaks || !strings.Contains(said, "[redacted]") {
				t.Errorf("with %s, the message is %s", part, said)
			}
		}
	}
}

func TestMisreadParameterIsNotQuoted(t *testing.T) {
	for _, value := range []string{"*swordfish", "!swordfish"} {
		err := new(rules.Params).Parse("params.yaml", []byte("test:\n  token: "+value+"\n"))
		if err == nil || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("with %s, the error is %v", value, err)
		}
	}
}
