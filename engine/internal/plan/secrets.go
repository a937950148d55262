package plan

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
	"github.com/operon-dev/operon/rules/redact"
)

const (
	// maxMessage bounds a message; the server may quote a whole object.
	maxMessage = 2000
	// maxPublic is how many of the objects that were read are searched for the words of a message.
	maxPublic = 1000
)

// Secrets remembers the secret values that an evaluation has met, to keep them out of its messages.
type Secrets struct {
	objects []map[string]any
	texts   []string
	decoded *redact.Secrets // of the two; nil until a message needs it
	// keeper, if set, remembers in place of this one. It is that of the evaluation which words the messages.
	keeper *Secrets

	// What the reader of a message may know anyway: the rules, the object, and those that have been read.
	files map[string][]byte
	about map[string]any
	found [][]*object.Object
}

// secretsOf returns the secrets of a bundle, for messages about an object or about none.
func secretsOf(bundle *rules.Bundle, about map[string]any) Secrets {
	return Secrets{texts: slices.Clip(bundle.Secrets), files: bundle.Folder.Files, about: about}
}

func isSecret(data map[string]any) bool {
	return data["kind"] == "Secret" && data["apiVersion"] == "v1"
}

// Conceal remembers an object, if it is a Secret or holds a token.
func (s *Secrets) Conceal(data map[string]any) {
	switch {
	case s.keeper != nil:
		s.keeper.Conceal(data)
	case isSecret(data):
		s.objects = append(s.objects, data)
		s.decoded = nil
	case data["kind"] == "TokenRequest":
		s.ConcealText(object.Text(data, "status", "token"))
	}
}

// ConcealText remembers one value.
func (s *Secrets) ConcealText(text string) {
	if s.keeper != nil {
		s.keeper.ConcealText(text)
		return
	}
	s.texts = append(s.texts, text)
	s.decoded = nil
}

// Redact takes the secret values, and every part of them, out of a message, and bounds its length.
func (s *Secrets) Redact(message string) string {
	// The first cut leaves room for a secret that lies across the second.
	return shorten(s.withoutSecrets(shorten(message, 4*maxMessage)), maxMessage)
}

func (s *Secrets) withoutSecrets(message string) string {
	if s.decoded == nil {
		s.decoded = redact.New(s.values()...)
	}
	return s.decoded.Redact(message, redact.Public{IsName: s.isName, Texts: s.publicTexts})
}

// SecretsIn returns the texts of a value that hold a secret, or part of one.
func (s *Secrets) SecretsIn(value any) []string {
	if len(s.objects)+len(s.texts) == 0 {
		return nil
	}
	return slices.DeleteFunc(redact.Scalars(value), func(text string) bool { return s.withoutSecrets(text) == text })
}

func shorten(message string, length int) string {
	if len(message) <= length {
		return message
	}
	return strings.ToValidUTF8(message[:length], "") + "…"
}

func (s *Secrets) values() []string {
	values := slices.Clone(s.texts)
	for _, secret := range s.objects {
		// A template may put anything there, which the server then quotes in its refusal.
		values = append(values, redact.Scalars(secret["stringData"])...)
		for _, encoded := range redact.Scalars(secret["data"]) {
			values = append(values, encoded)
			if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
				values = append(values, string(decoded))
			}
		}
	}
	return values
}

// publicObjects yields the object that messages are about, and those that have been read.
func (s *Secrets) publicObjects(yield func(map[string]any) bool) {
	if !yield(s.about) {
		return
	}
	for _, objects := range s.found {
		for _, o := range objects {
			if !yield(o.Object) {
				return
			}
		}
	}
}

func (s *Secrets) isName(text string) bool {
	for data := range s.publicObjects {
		if object.Text(data, "metadata", "name") == text || object.Text(data, "metadata", "namespace") == text {
			return true
		}
	}
	return false
}

func (s *Secrets) publicTexts(yield func(string) bool) {
	for _, file := range s.files {
		if !yield(string(file)) {
			return
		}
	}
	searched := 0
	for data := range s.publicObjects {
		searched++
		if searched > maxPublic {
			return
		}
		for field, value := range data {
			// A status may have a secret that a rule has put there.
			if isSecret(data) || field == "status" {
				continue
			}
			if !yield(strings.Join(redact.Scalars(value), "\n")) {
				return
			}
		}
	}
}

// maskSecrets blanks the data of every Secret inside a fresh value.
func maskSecrets(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			maskSecrets(item)
		}
	case map[string]any:
		if isSecret(v) {
			// kubectl keeps a copy of the data in an annotation.
			object.Set(v, nil, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
			for _, field := range []string{"data", "stringData"} {
				for key := range object.Map(v, field) {
					object.Set(v, redact.Mark, field, key)
				}
			}
		}
		for _, inner := range v {
			maskSecrets(inner)
		}
	}
}
