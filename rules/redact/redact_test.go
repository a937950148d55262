package redact_test

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/operon-dev/operon/rules/redact"
)

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

const (
	dsn        = "postgres://app:swordfish/x@db/app"
	login      = `{"user":"app","token":"opensesame","pin":73519046,"code":417,"note":"caf\u00e9\nlatte"}`
	kubeconfig = "apiVersion: v1\nkind: Config\nclusters:\n- name: east\n  cluster:\n    server: https://east.example.com\nusers:\n- user:\n    token: k9s8d7f6g5h4\n"
)

func TestMessageLosesEveryPartOfASecretAndNothingElse(t *testing.T) {
	// « and » enclose what must go.
	for _, c := range []struct{ secret, message string }{
		{"swordfish", `no such key: «swordfish»`},
		{"swordfish", `no such key: «swo»`},
		{"swordfish", `no such key: «SWORDFISH»`},
		{"swordfish", `no such key: «hsifdrows»`},
		{"swordfish", `no such key: «[115 119 111 114 100]»`},
		{"swordfish", `label "x-«swordfish»-y" is too long`},
		{"swordfish", `Basic «` + encode("app:swordfish") + `» was refused`},
		{"swordfish", `GET /a/«` + encode("swordfish") + `»/b failed`},
		{"swordfish", `«73776f726466697368» is no UUID`},
		{"swordfish", `invalid character '«s»' looking for beginning of value`},
		{"p@ss/w0rd!", `no host in u:«p%40ss%2Fw0rd%21»@ given`},
		{"a!b@c#d$e%", `cannot use «a!b@c#d$» here`},
		{"12", `Invalid value: "«12»": must be at least 120`},
		{dsn, `rules/postgres.yaml:12:5: parse "«` + dsn + `»": invalid port "«:swordfish»" after host`},
		{"postgres://app:sw%6Frd@db", `cannot log in with «sword» now`},
		{login, `.stringData.pin: expected string, got &value.valueUnstructured{Value«:73519046»}`},
		{login, `.stringData.code: expected string, got &value.valueUnstructured{Value:«417»}`},
		{login, `«7.3519046e+07» is no port`},
		{login, `got map[token:«opensesame» user:x]`},
		{login, `Invalid value: "«café\nlatte"»: must be one line`},
		{`{"pin":4711}`, `the name «db4711» is taken`},
		{`{"auths":{"r.example.com":{"auth":"` + encode("robot:tuna99") + `"}}}`, `cannot log in with «tuna99» now`},
		{kubeconfig, `the server refused the token «k9s8d7f6g5h4» of the user; see metadata.name of the cluster at https://west`},
		{"-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n-----END CERTIFICATE-----\n", `certificate «MIIBszCCAVmg» has expired`},
	} {
		message := strings.NewReplacer("«", "", "»", "").Replace(c.message)
		var want strings.Builder
		for i, piece := range strings.Split(strings.ReplaceAll(c.message, "»", "«"), "«") {
			if i%2 == 1 {
				piece = redact.Mark
			}
			want.WriteString(piece)
		}
		// As in a Secret's data.
		if got := redact.New(c.secret, encode(c.secret)).Redact(message, redact.Public{}); got != want.String() {
			t.Errorf("with the secret %q\n got %s\nwant %s", c.secret, got, &want)
		}
	}
}

func TestWhatIsPublicStaysUnlessItIsAWholeSecret(t *testing.T) {
	public := redact.Public{
		IsName: func(text string) bool { return text == "shop" },
		Texts:  slices.Values([]string{"${self.spec.user}", "guess: open", "typed: swordfish"}),
	}
	secrets := redact.New(login, "shop", "swordfish")
	for message, want := range map[string]string{
		`no such key: user`:          `no such key: user`,
		`Invalid value: "open"`:      `Invalid value: "open"`,
		`Invalid value: "opens"`:     `Invalid value: "[redacted]"`,
		`namespace "shop" not found`: `namespace "shop" not found`,
		`Invalid value: "swordfish"`: `Invalid value: "[redacted]"`,
	} {
		if got := secrets.Redact(message, public); got != want {
			t.Errorf("Redact(%s) = %s, want %s", message, got, want)
		}
	}
}

func TestNoLongerPieceOfARandomSecretSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		secret := make([]byte, 16+random.IntN(48))
		for i := range secret {
			secret[i] = byte('!' + random.IntN('~'-'!'+1))
		}
		start := random.IntN(len(secret) - 12)
		piece := string(secret[start : start+12])
		secrets := redact.New(string(secret))
		for _, message := range []string{"cannot use " + piece + " here", "no such key: " + piece} {
			if got := secrets.Redact(message, redact.Public{}); strings.Contains(got, piece) {
				t.Errorf("%q keeps a piece of %q", got, secret)
			}
		}
	}
}
