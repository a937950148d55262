package sink

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"slices"
)

// A client stream of the Connect protocol, in JSON, is one POST. Its body and its
// reply are frames: a byte of flags, a length in four bytes, and a message. The
// reply's last frame says how the call ended, and its status is 200 regardless.

const (
	streamContentType = "application/connect+json"
	frameHeaderBytes  = 5
	endOfStream       = 0b10
	// maxStreamReplyBytes allows for a reply that names every object of a snapshot.
	maxStreamReplyBytes = 32 << 20
)

// transientCodes are the errors of a call that may pass.
var transientCodes = []string{"aborted", "canceled", "deadline_exceeded", "internal", "resource_exhausted", "unavailable", "unknown"}

// lastingCodes are the others.
var lastingCodes = []string{
	"already_exists", "data_loss", "failed_precondition", "invalid_argument", "not_found",
	"out_of_range", "permission_denied", "unauthenticated", "unimplemented",
}

// stream sends the records of a snapshot as one call.
func stream(ctx context.Context, client *http.Client, cfg *Config, records []json.RawMessage, answered func(json.RawMessage)) *failure {
	var body []byte
	for _, record := range records {
		message, err := cfg.Stream.Message(record)
		if err != nil {
			return &failure{reason: "cannot make a message: " + err.Error(), remedy: isolate}
		}
		if message != nil {
			body = append(body, 0)
			body = binary.BigEndian.AppendUint32(body, uint32(len(message)))
			body = append(body, message...)
		}
	}
	if body == nil {
		return nil
	}
	header := headerOf(cfg)
	header.Set("Content-Type", streamContentType)
	reply, f := exchange(ctx, client, request{url: cfg.Stream.URL, header: header, body: body, timeout: cfg.Timeout, replyBytes: maxStreamReplyBytes})
	if f != nil {
		return f
	}

	var answer json.RawMessage
	for len(reply) >= frameHeaderBytes {
		flags := reply[0]
		length := uint64(binary.BigEndian.Uint32(reply[1:]))
		reply = reply[frameHeaderBytes:]
		if length > uint64(len(reply)) {
			break // cut short, or no stream at all: the status has to do
		}
		if flags&endOfStream == 0 {
			answer = reply[:length]
		} else if f := judgeEnd(reply[:length]); f != nil {
			return f
		}
		reply = reply[length:]
	}
	if answer != nil && answered != nil {
		answered(answer)
	}
	return nil
}

// judgeEnd reads the last frame of a reply. An error's own message is left out, as it may quote the request.
func judgeEnd(message []byte) *failure {
	var end struct{ Error *struct{ Code string } }
	if err := json.Unmarshal(message, &end); err != nil {
		return &failure{reason: "the receiver ended the stream with something other than JSON", remedy: retry}
	}
	switch {
	case end.Error == nil:
		return nil
	case slices.Contains(lastingCodes, end.Error.Code):
		return &failure{reason: "the receiver answered " + end.Error.Code, remedy: isolate}
	case slices.Contains(transientCodes, end.Error.Code):
		return &failure{reason: "the receiver answered " + end.Error.Code, remedy: retry}
	}
	return &failure{reason: "the receiver answered with an error", remedy: retry}
}
