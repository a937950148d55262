package convert

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/operon-dev/operon/engine/internal/serve"
	"github.com/operon-dev/operon/rules"
)

const widgets = `
kind: Conversion
name: widgets.example.com
hub: v2
versions:
  v1:
    toHub:
      metadata: {annotations: {was: v1}, finalizers: [example.com/added]}
      spec: {size: null, replicas: "${self.spec.size < 0 ? fail('the size is negative') : self.spec.size}"}
  v3:
    fromHub:
      spec: {replicas: null, scale: {to: "${self.spec.replicas}"}}
`

func load(t *testing.T, name string) *rules.Bundle {
	t.Helper()
	files := map[string][]byte{"bundle.yaml": []byte("{kind: Bundle, name: " + name + "}"), "widgets.yaml": []byte(widgets)}
	b, err := rules.Folder{Files: files}.Load(rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func post(s *Server, crd, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	s.listener.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, Path(crd), strings.NewReader(body)))
	return answer
}

func reviewOf(version, size string) string {
	return `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "ConversionReview", "request": {"uid": "7", "desiredAPIVersion": "example.com/` +
		version + `", "objects": [{"apiVersion": "example.com/v1", "kind": "Widget",
		"metadata": {"name": "w", "managedFields": [{"manager": "m"}]}, "spec": {"size": ` + size + `}}]}}`
}

func newServer(t *testing.T) *Server {
	t.Helper()
	s := NewServer(serve.New(serve.Options{}))
	s.Set(load(t, "first"))
	return s
}

func TestAnObjectGoesThroughTheHubAndKeepsItsIdentity(t *testing.T) {
	got := post(newServer(t), "widgets.example.com", reviewOf("v3", "9007199254740993")).Body.String()
	want := `"response":{"uid":"7","convertedObjects":[{"apiVersion":"example.com/v3","kind":"Widget",` +
		`"metadata":{"annotations":{"was":"v1"},"managedFields":[{"manager":"m"}],"name":"w"},"spec":{"scale":{"to":9007199254740993}}}]`
	if !strings.Contains(got, want) || !strings.Contains(got, `"status":"Success"`) || !strings.Contains(got, `"kind":"ConversionReview"`) {
		t.Errorf("the answer is\n%swant a success with\n%s", got, want)
	}
}

func TestAFailureIsAnAnswerThatSaysWhy(t *testing.T) {
	s := newServer(t)
	for _, c := range []struct{ crd, version, size, want string }{
		{"widgets.example.com", "v2", "-1", "convert Widget/w to v2: the size is negative"},
		{"widgets.example.com", "v4", "1", `has no version "v4"`},
		{"gadgets.example.com", "v2", "1", "no bundle that this operon has loaded converts gadgets.example.com"},
	} {
		var got review
		if err := json.Unmarshal(post(s, c.crd, reviewOf(c.version, c.size)).Body.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		if result := got.Response.Result; result.Status != "Failure" || !strings.Contains(result.Message, c.want) {
			t.Errorf("%s to %s gives %q, %q; want a failure with %q", c.crd, c.version, result.Status, result.Message, c.want)
		}
	}
	if code := post(s, "widgets.example.com", "{}").Code; code != http.StatusBadRequest {
		t.Errorf("a body without a request gets %d, want 400", code)
	}
}

func TestItIsNotReadyBeforeItHasLookedAtTheCRD(t *testing.T) {
	if err := newServer(t).Ready(); err == nil || !strings.Contains(err.Error(), "widgets.example.com") {
		t.Errorf("Ready() = %v, want an error that names the CRD", err)
	}
}

func TestARenamedBundleTakesOverItsConversions(t *testing.T) {
	var c Converter
	for range 2 {
		if err := c.Set(load(t, "first")); err != nil {
			t.Errorf("a bundle conflicts with itself: %v", err)
		}
	}
	if err := c.Set(load(t, "second")); err == nil || !strings.Contains(err.Error(), `"first" converts widgets.example.com too`) {
		t.Errorf("a second bundle gets %v, want an error that names the first", err)
	}
	c.Forget("first")
	if versions := c.Versions("widgets.example.com"); len(versions) != 3 {
		t.Errorf("after the first has gone it converts %q, want the second's three versions", versions)
	}
}
