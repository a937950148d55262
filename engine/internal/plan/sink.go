package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/sink"
	"github.com/operon-dev/operon/rules"
)

// SinkSettings evaluates a sink's settings. It gives false if the sink is off, or with an error.
func (e *Evaluation) SinkSettings(s *rules.Sink) (sink.Config, bool, error) {
	if on, err := e.Holds(s.When); !on {
		return sink.Config{}, false, err
	}
	c := sink.Config{Once: s.Once}
	var errs [10]error
	c.File, errs[0] = text(e.frame, s.Settings["file"])
	c.URL, errs[1] = text(e.frame, s.Settings["url"])
	c.Headers, errs[2] = headers(e.frame, s.Settings["headers"])
	c.Gzip, errs[3] = typed[bool](e.frame, s.Settings["gzip"], "true or false")
	c.Timeout, errs[4] = duration(e.frame, s.Settings["timeout"])
	c.FlushAfter, errs[5] = duration(e.frame, s.Settings["flushAfter"])
	c.BatchSize, errs[6] = number(e.frame, s.Settings["batchSize"])
	c.Buffer, errs[7] = number(e.frame, s.Settings["buffer"])
	c.Senders, errs[8] = number(e.frame, s.Settings["senders"])
	if s.Stream != nil {
		c.Stream = &sink.Stream{}
		c.Stream.URL, errs[9] = text(e.frame, s.Stream.URL)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return sink.Config{}, false, err
	}
	if c.File == "" && c.URL == "" {
		return sink.Config{}, false, &rules.Error{Pos: s.Pos, Err: errors.New("the sink's file or url is empty; turn it off with when")}
	}
	return c, true, nil
}

// headers evaluates a map of headers. A token that was saved with echo ends in a line break, which HTTP has no place for.
func headers(f *rules.Frame, t *rules.Tree) (map[string]string, error) {
	values, err := typed[map[string]any](f, t, "a map of headers")
	texts := map[string]string{}
	for name, value := range values {
		texts[name] = strings.TrimSpace(fmt.Sprint(value))
	}
	return texts, err
}

// Body returns the body of a request that carries these records to a sink, or nil if there is nothing to send.
func (e *Evaluation) Body(s *rules.Sink, batch []json.RawMessage) ([]byte, error) {
	records := make([]any, len(batch))
	for i, text := range batch {
		if err := utiljson.Unmarshal(text, &records[i]); err != nil {
			return nil, err
		}
	}
	e.SetValue("records", records)
	body, present, err := e.Eval(s.Body)
	if !present {
		return nil, err
	}
	if text, ok := body.(string); ok {
		return []byte(text), nil
	}
	return object.Encode(body)
}

// StreamMessage returns the message that carries a record of a snapshot, or nil if it is left out.
func (e *Evaluation) StreamMessage(s *rules.SnapshotStream, record json.RawMessage) ([]byte, error) {
	if s.Message == nil {
		return record, nil
	}
	if err := e.setJSON("record", record); err != nil {
		return nil, err
	}
	message, present, err := e.Eval(s.Message)
	if !present {
		return nil, err
	}
	return object.Encode(message)
}

// Missing returns the UIDs of the objects that a receiver says it lacks, in its reply to a snapshot.
func (e *Evaluation) Missing(s *rules.SnapshotStream, reply json.RawMessage) ([]string, error) {
	if err := e.setJSON("reply", reply); err != nil {
		return nil, fmt.Errorf("read the reply: %w", err)
	}
	value, present, err := e.Eval(s.Missing)
	if !present {
		return nil, err
	}
	items, valid := value.([]any)
	var uids []string
	for _, item := range items {
		uid, isText := item.(string)
		valid = valid && isText
		uids = append(uids, uid)
	}
	if !valid {
		return nil, at(s.Missing, "this must be a list of UIDs")
	}
	return uids, nil
}

func (e *Evaluation) setJSON(variable string, text json.RawMessage) error {
	var value any
	if err := utiljson.Unmarshal(text, &value); err != nil {
		return err
	}
	e.SetValue(variable, value)
	return nil
}
