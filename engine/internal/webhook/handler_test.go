package webhook

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
	"github.com/operon-dev/operon/engine/internal/object"
)

func withURL(e entry, url string) entry {
	e.ClientConfig.URL = &url
	return e
}

func (c *cluster) wantForbidden(what string, e entry) {
	c.t.Helper()
	if response, err := c.call(e, []byte(pod)); err == nil || !strings.HasPrefix(err.Error(), "403") {
		c.t.Errorf("%s gives %v, %v; want 403", what, response, err)
	}
}

func TestOnlyARegisteredPathIsAnswered(t *testing.T) {
	c := newCluster(t)
	c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, refuse("one"), refuse("two")))
	one, two := c.entries(validating, "web")[0], c.entries(validating, "web")[1]
	c.wantAnswer(one, "one")
	bare, token := path.Split(*one.ClientConfig.URL)
	for what, url := range map[string]string{
		"no token":             strings.TrimSuffix(bare, "/"),
		"an empty token":       bare,
		"a part of the token":  bare + token[:len(token)-1],
		"another hook's token": bare + path.Base(*two.ClientConfig.URL),
	} {
		c.wantForbidden(what, withURL(one, url))
	}
}

func TestATokenEndsAfterARestartAndWithAge(t *testing.T) {
	c := newCluster(t)
	url := namedtest.FreeURL(t)
	r := c.ready(c.start(Options{URL: url}, refuse("check")))
	for cause, replace := range map[string]func(){
		"a restart": func() {
			r.stop()
			r = c.ready(c.start(Options{URL: url}, refuse("check")))
		},
		"age": func() { c.Clock.Step(tokenLife) },
	} {
		old := c.entries(validating, "web")[0]
		replace()
		c.Until("a new token", func() bool { return pathOf(c.entries(validating, "web")[0]) != pathOf(old) })
		c.wantAnswer(c.entries(validating, "web")[0], "check")
		c.wantAnswer(old, "check") // an API server may be behind
		c.Pass(2 * pathGrace)
		c.wantForbidden("the token from before "+cause, old)
	}
}

func TestAnAPIServerThatIsBehindGetsTheNewHooksOnce(t *testing.T) {
	c := newCluster(t)
	r := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, refuse("old"), refuse("kept")))
	old := c.entries(validating, "web")[0]
	r.Set("web", []Hook{refuse("kept")})
	c.wantAnswer(old, "")
	r.Set("web", []Hook{refuse("kept"), refuse("renamed")})
	c.wantAnswer(old, "renamed")
	c.Until("the new name", func() bool { return slices.Contains(c.hooks(), "validate/renamed") })
	c.wantAnswer(old, "renamed")

	elsewhere := refuse("old")
	elsewhere.Rules[0].Resources = []string{"services"}
	r.Set("web", []Hook{elsewhere})
	c.wantAnswer(old, "")
}

func TestWhatCannotBeJudged(t *testing.T) {
	c := newCluster(t)
	panics := allow("panics", false)
	panics.Review = func(context.Context, *Request) Verdict { panic("private") }
	c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, panics))
	e := c.entries(validating, "web")[0]
	for body, want := range map[string]string{pod: "500", "{": "400"} {
		if _, err := c.call(e, []byte(body)); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("the object %s gives %v, want %s and no detail of the panic", body, err, want)
		}
	}
	// This must be a verdict, or a failure policy could be passed by size.
	response, err := c.call(e, []byte(`{"a":"`+strings.Repeat("x", maxBody)+`"}`))
	if err != nil || response.UID != "u1" || response.Allowed || response.Result.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("a huge object gives %v, %v; want a refusal for u1", response, err)
	}
}

func TestWarningsFitAHeader(t *testing.T) {
	got := respond("u1", nil, Verdict{Warnings: []string{"folded\n", "two\r\nlines\tand a tab", "folded"}}).Warnings
	if want := []string{"folded", "two lines and a tab"}; !slices.Equal(got, want) {
		t.Errorf("the warnings are %q, want %q", got, want)
	}
}

func TestTheNoteTellsARepeatAndIsNeverLeft(t *testing.T) {
	c := newCluster(t)
	counts := allow("again", true)
	counts.Review = func(_ context.Context, r *Request) Verdict {
		seen := object.Text(r.Object, "seen") + "x"
		return Verdict{Object: map[string]any{"metadata": r.Object["metadata"], "seen": seen}, Once: r.Object["once"] != nil}
	}
	c.ready(c.start(Options{URL: namedtest.FreeURL(t)}, counts))
	const first, again, tidy = 0, 1, 2
	for _, tc := range []struct {
		object string
		calls  []int
		want   string
	}{
		{`{"metadata":{}}`, []int{first, again}, `{"metadata":{},"seen":"x"}`},
		{`{"metadata":{"annotations":{"a":"b"}}}`, []int{first, again, again}, `{"metadata":{"annotations":{"a":"b"}},"seen":"xx"}`},
		{`{"metadata":{},"once":1}`, []int{first}, `{"metadata":{"annotations":{"operon.dev/mutation":"once"}},"seen":"x"}`},
		{`{"metadata":{},"once":1}`, []int{first, tidy}, `{"metadata":{},"seen":"x"}`},
		{`{"metadata":{"annotations":{"operon.dev/mutation":"once"}}}`, []int{first}, `{"metadata":{"annotations":{"operon.dev/mutation":"repeatable"}},"seen":"x"}`},
	} {
		text := []byte(tc.object)
		for _, i := range tc.calls {
			response, err := c.call(c.entries(mutating, "web")[i], text)
			must(t, err)
			patch, err := jsonpatch.DecodePatch(response.Patch)
			must(t, err)
			text, err = patch.Apply(text)
			must(t, err)
		}
		if !jsonpatch.Equal(text, []byte(tc.want)) {
			t.Errorf("%s after the entries %v is %s, want %s", tc.object, tc.calls, text, tc.want)
		}
	}
}
