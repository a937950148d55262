package plan

import (
	"net/http"

	"github.com/operon-dev/operon/rules"
)

// Reply is the answer to an HTTP request. Body is text, or a value that is sent as JSON.
type Reply struct {
	Status int
	Body   any
}

// Reply evaluates an endpoint's reply. It is nil while the request has to wait.
func (e *Evaluation) Reply(endpoint *rules.Endpoint) (*Reply, error) {
	fields, err := typed[map[string]any](e.frame, endpoint.Reply, "{status, body}")
	if err != nil || fields == nil {
		return nil, err
	}
	reply := &Reply{Status: http.StatusOK, Body: fields["body"]}
	if given, found := fields["status"]; found {
		status, _ := given.(int64)
		if status < 200 || status > 599 {
			return nil, at(endpoint.Reply, "status must be a number from 200 to 599")
		}
		reply.Status = int(status)
	}
	return reply, nil
}
