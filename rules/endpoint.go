package rules

import (
	"regexp"
	"slices"
	"time"

	"github.com/operon-dev/operon/rules/internal/shape"
	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// Endpoint answers the HTTP GET requests for one path.
type Endpoint struct {
	Subject
	Path string
	// Reply gives {status, body}. While it is absent the request waits, for at most Timeout.
	Reply   *Tree
	Timeout time.Duration
}

const defaultEndpointTimeout = 30 * time.Second

var endpointPath = regexp.MustCompile(`^(/[-_a-zA-Z0-9][-_.a-zA-Z0-9]*)+$`)

func (l *loader) endpoint(doc *syntax.Node, scope *template.Scope) {
	d := l.section(doc, "an Endpoint", documentKeys("$for", "name", "when", "path", "timeout", "let", "defs", "reply")...).in(scope)
	d.need("path", "reply")
	e := &Endpoint{Path: d.text("path"), Timeout: defaultEndpointTimeout}
	if d.has("path") && !endpointPath.MatchString(e.Path) {
		d.errorf("path", "a path is written like /api/address, with no query and no wildcard")
	}
	if d.has("timeout") {
		var err error
		e.Timeout, err = time.ParseDuration(d.text("timeout"))
		if err != nil || e.Timeout <= 0 {
			d.errorf("timeout", "timeout must be a duration above 0, such as 30s or 5m")
		}
	}
	uses := l.reading(func() bool {
		d = l.subject(d, &e.Subject, "request")
		e.Reply = d.tree("reply")
		e.scope.Finish()
		if template.Never(e.When) {
			l.offEndpoints = append(l.offEndpoints, e)
			return false
		}
		if slices.ContainsFunc(l.bundle.Endpoints, func(other *Endpoint) bool { return other.Path == e.Path }) {
			d.errorf("path", "another Endpoint already answers %s", e.Path)
		}
		l.bundle.Endpoints = append(l.bundle.Endpoints, e)
		return true
	})
	l.forbidRandom(uses)
}

func (l *linter) endpoint(e *Endpoint) {
	request := shape.Struct("request", map[string]*shape.Shape{"query": shape.MapOf(textShape), "userInfo": shape.Named("UserInfo")})
	l.subject(&e.Subject, map[string]*shape.Shape{"request": request})
	l.Tree(e.Reply, shape.Struct("a reply", map[string]*shape.Shape{"status": integerShape, "body": nil}))
}
