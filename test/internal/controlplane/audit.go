package controlplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: [` + adminName + `, "system:apiserver"]}
- {level: Metadata}
`

// A Request is one entry of the audit log.
type Request struct {
	Time                         time.Time // of its arrival
	User, Verb, URI              string
	Group, Resource, Subresource string // empty for discovery
	Namespace, Name              string
	Code                         int
	DryRun                       bool
}

func (r Request) String() string { return fmt.Sprintf("%s %s: %d", r.Verb, r.URI, r.Code) }

// Requests are in the order in which they were answered.
type Requests []Request

// Where keeps the requests for which keep is true.
func (rs Requests) Where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !keep(r) })
}

// Since keeps the requests that arrived at or after t.
func (rs Requests) Since(t time.Time) Requests {
	t = t.Truncate(time.Microsecond) // as the log does
	return rs.Where(func(r Request) bool { return !r.Time.Before(t) })
}

// Writes keeps every attempt to change something, dry runs and refused ones too.
func (rs Requests) Writes() Requests {
	return rs.Where(func(r Request) bool {
		return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
	})
}

// Reads keeps the gets and lists of objects, and so no watches or discovery.
func (rs Requests) Reads() Requests {
	return rs.Where(func(r Request) bool { return r.Resource != "" && (r.Verb == "get" || r.Verb == "list") })
}

// Refused keeps the requests that were answered Forbidden.
func (rs Requests) Refused() Requests {
	return rs.Where(func(r Request) bool { return r.Code == http.StatusForbidden })
}

// Except drops the requests for these resources, such as "leases" and "events".
func (rs Requests) Except(resources ...string) Requests {
	return rs.Where(func(r Request) bool { return !slices.Contains(resources, r.Resource) })
}

// String gives a line to each request.
func (rs Requests) String() string {
	var b strings.Builder
	for _, r := range rs {
		fmt.Fprintln(&b, r)
	}
	return b.String()
}

// Requests returns what the named user has asked so far. A watch counts once, when it starts.
// The API server may log a request a moment after its client has the answer.
func (p *Plane) Requests(t testing.TB, user string) Requests {
	t.Helper()
	text, err := os.ReadFile(p.auditLog())
	must(t, err)
	var found Requests
	seen := map[string]bool{}
	for line := range bytes.Lines(text) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		if !bytes.Contains(line, []byte(user)) {
			continue
		}
		var e auditEvent
		must(t, json.Unmarshal(line, &e))
		if e.User.Username == user && !seen[e.AuditID] {
			seen[e.AuditID] = true
			found = append(found, e.request())
		}
	}
	return found
}

// Quiet waits until the user has made no write for the length of d, Leases aside.
func (p *Plane) Quiet(t testing.TB, user string, d time.Duration) {
	t.Helper()
	count := -1
	since := time.Now()
	Eventually(t, user+" to stop writing", func() error {
		looked := time.Now()
		writes := p.Requests(t, user).Writes().Except("leases")
		if len(writes) != count {
			count = len(writes)
			since = time.Now()
		}
		if looked.Sub(since) < d {
			return fmt.Errorf("its latest writes are\n%s", writes[max(0, count-10):])
		}
		return nil
	})
}

func (p *Plane) auditLog() string { return filepath.Join(p.dir, "audit.log") }

type auditEvent struct {
	AuditID, Verb, RequestURI string
	RequestReceivedTimestamp  time.Time
	User                      struct{ Username string }
	ObjectRef                 struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus            struct{ Code int }
}

func (e auditEvent) request() Request {
	o := e.ObjectRef
	return Request{
		Time: e.RequestReceivedTimestamp, User: e.User.Username, Verb: e.Verb, URI: e.RequestURI,
		Group: o.APIGroup, Resource: o.Resource, Subresource: o.Subresource, Namespace: o.Namespace, Name: o.Name,
		Code: e.ResponseStatus.Code, DryRun: strings.Contains(e.RequestURI, "dryRun="),
	}
}
