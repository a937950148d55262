package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxBody leaves room for an old and a new object of the 3 MiB that an API server accepts.
	maxBody = 8 << 20
	// maxSkipped is more than two such objects can take, with every character escaped.
	maxSkipped = 64 << 20
	// The error of a failed call shows the path to the API server's client. So operon stops
	// waiting after answerTime, and after lastMoment says so even if a hook is still at work.
	lastMoment = callTimeout - time.Second/2
	answerTime = callTimeout - time.Second
	// loadTime is how long a request waits for a bundle that this replica does not have.
	loadTime = 3 * time.Second
	// retryPause is the time between two looks for a bundle or for the leader.
	retryPause = 100 * time.Millisecond
)

// A call is one HTTP request with an AdmissionReview.
type call struct {
	w    http.ResponseWriter
	path string
	body []byte
	raw  *admissionv1.AdmissionRequest
	// passed says that it comes from a replica that takes this one for the leader.
	passed bool
}

// handleHook answers the API server. What a hook refuses is a verdict. Only what
// operon cannot judge is an HTTP error, to which the failure policy applies.
func (s *Server) handleHook(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), answerTime)
	defer cancel()
	path, wellFormed := parseRoute(r.URL.Path)
	if !wellFormed {
		http.NotFound(w, r)
		return
	}
	b := s.awaitBundle(ctx, path.bundle)
	if b == nil {
		if c := readCall(w, r); c != nil && (c.passed || s.passOn(ctx, c) != nil) {
			http.Error(w, "operon does not run this bundle; restore it, or run `operon release` for it", http.StatusServiceUnavailable)
		}
		return
	}
	known := s.authorize(ctx, b, path)
	if known == nil {
		http.Error(w, "operon answers only at the paths that it has registered with the API server", http.StatusForbidden)
		return
	}
	if c := readCall(w, r); c != nil {
		s.answer(ctx, c, b, path, known)
	}
}

func (s *Server) awaitBundle(ctx context.Context, slug string) *bundle {
	for deadline := time.Now().Add(loadTime); ; {
		s.mu.RLock()
		b := s.bundles[slug]
		s.mu.RUnlock()
		if b != nil || time.Now().After(deadline) || !sleep(ctx, retryPause) {
			return b
		}
	}
}

// answer has the hooks here decide, or the leader if they say so. While there is none, it waits for one.
func (s *Server) answer(ctx context.Context, c *call, b *bundle, path route, known routes) {
	request, err := decodeRequest(c.raw)
	if err != nil {
		c.reply(respond(c.raw.UID, nil, unreadable()))
		return
	}
	request.MayDecide = s.mayDecide
	if view, _ := s.view(); path.token == "" && view.Leader == nil && !s.leads() {
		// The leader is of a release in which each replica decides alone, and it takes no request from another.
		request.MayDecide = decidesAlone
	}
	defer func() {
		if cause := recover(); cause != nil {
			s.options.Log.Error("an admission hook panicked", zap.String("bundle", b.name), zap.String("hook", path.id()), zap.Any("panic", cause), zap.Stack("stack"))
			http.Error(c.w, "operon could not review the request; see its log", http.StatusInternalServerError)
		}
	}()
	for {
		hooks, review := s.reviewer(b, path, known, c.raw)
		verdict := Verdict{ForLeader: true}
		if !slices.ContainsFunc(hooks, Hook.filling) || request.MayDecide(true) {
			verdict = review(ctx, request)
		}
		switch {
		case !verdict.ForLeader:
			c.reply(respond(c.raw.UID, request.Object, verdict))
			return
		case c.passed:
			http.Error(c.w, "this replica does not lead", http.StatusMisdirectedRequest)
			return
		}
		err := s.passOn(ctx, c)
		if err == nil {
			return
		}
		if !sleep(ctx, retryPause) {
			s.options.Log.Warn("the leader has not answered an admission request", zap.String("bundle", b.name), zap.String("hook", path.id()), zap.Error(err))
			c.reply(respond(c.raw.UID, nil, leaderless(hooks)))
			return
		}
	}
}

// reviewer returns the hooks that a request at a path concerns, and how to ask them.
func (s *Server) reviewer(b *bundle, path route, known routes, raw *admissionv1.AdmissionRequest) ([]Hook, func(context.Context, Request) Verdict) {
	all := *b.hooks.Load()
	pick := func(wanted func(Hook) bool) (hooks []Hook) {
		for _, h := range all {
			if kindOf(h).verb == path.verb && wanted(h) && (len(h.Rules) == 0 || h.covers(raw, s.options.Namespace)) {
				hooks = append(hooks, h)
			}
		}
		return hooks
	}
	if via, label, dotted := strings.Cut(path.label, "."); dotted && (via == viaAgain || via == viaTidy) {
		hooks := pick(func(h Hook) bool { return via == viaAgain && h.label() == label })
		return hooks, func(ctx context.Context, r Request) Verdict { return laterCall(ctx, hooks, r) }
	}
	hooks := pick(func(h Hook) bool { return h.id() == path.id() })
	if _, followed := known[path.verb+"/"+viaTidy+"."+path.label]; followed && len(hooks) > 0 {
		return hooks, hooks[0].firstCall
	}
	if !slices.ContainsFunc(all, func(h Hook) bool { return h.id() == path.id() }) {
		// The hook has been removed or renamed. Until the API server knows, those that it does not call yet stand in.
		hooks = pick(func(h Hook) bool { return len(h.Rules) > 0 && !known.has(h) })
	}
	return hooks, func(ctx context.Context, r Request) Verdict { return chain(ctx, hooks, r) }
}

// leaderless is the verdict when the leader was needed, and did not answer in time.
func leaderless(hooks []Hook) Verdict {
	const message = "operon's leader, which decides this request, has not done so in time; try again"
	if !slices.ContainsFunc(hooks, func(h Hook) bool { return !h.FailOpen }) {
		return Verdict{Warnings: []string{message}}
	}
	verdict := Refuse(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, message)
	// Clients built on client-go then try again unasked.
	verdict.Refusal.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	return verdict
}

// readCall returns nil if the body is no AdmissionReview that operon takes, and has then answered.
func readCall(w http.ResponseWriter, r *http.Request) *call {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "POST an AdmissionReview", http.StatusMethodNotAllowed)
		return nil
	}
	var body bytes.Buffer
	// Content-Length is only a claim, so it reserves little.
	body.Grow(int(min(max(r.ContentLength, 0), 64<<10)) + bytes.MinRead)
	_, err := body.ReadFrom(io.LimitReader(r.Body, maxBody+1))
	c := &call{w: w, path: r.URL.Path, body: body.Bytes(), passed: r.Header.Get(passedHeader) != ""}
	if len(c.body) > maxBody {
		// An API server that is cut off while it sends reports a failed call.
		_, _ = io.CopyN(io.Discard, r.Body, maxSkipped)
		message := fmt.Sprintf("the object and its old version exceed the %d MiB that operon reviews; make the object smaller", maxBody>>20)
		c.reply(respond(leadingUID(c.body), nil, Refuse(http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge, message)))
		return nil
	}
	var review admissionv1.AdmissionReview
	if err == nil {
		err = json.Unmarshal(c.body, &review)
	}
	if err == nil && review.Request == nil {
		err = errors.New("it has no request")
	}
	if err != nil {
		http.Error(w, "the body is not an AdmissionReview: "+err.Error(), http.StatusBadRequest)
		return nil
	}
	c.raw = review.Request
	return c
}

func (c *call) reply(response *admissionv1.AdmissionResponse) {
	c.w.Header().Set("Content-Type", "application/json")
	// An error means that the API server has gone, and it reports that itself.
	_ = json.NewEncoder(c.w).Encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Response: response,
	})
}

var uidField = regexp.MustCompile(`"request":\s*\{\s*"uid":\s*"([^"]*)"`)

// leadingUID finds the request's UID in a body that was cut short. The API server writes it first.
func leadingUID(body []byte) types.UID {
	if match := uidField.FindSubmatch(body[:min(len(body), 1024)]); match != nil {
		return types.UID(match[1])
	}
	return ""
}
