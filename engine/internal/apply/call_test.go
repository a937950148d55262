package apply

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/fetch"
	"github.com/operon-dev/operon/rules"
)

func TestACallSendsItsBodyAsJSON(t *testing.T) {
	echo := Applier{Fetch: func(_ context.Context, r fetch.Request) ([]byte, error) {
		return []byte(r.Method + " " + string(r.Body)), nil
	}}
	got, err := echo.Call(t.Context(), decide.Intent{Call: &decide.Request{
		Options: &rules.CallOptions{URL: &rules.Tree{}, Method: http.MethodPost},
		Body:    map[string]any{"name": `a"b`},
		Timeout: time.Minute,
	}})
	if want := `POST {"name":"a\"b"}`; err != nil || got != want {
		t.Errorf("the request was %q (%v), want %q", got, err, want)
	}
}
