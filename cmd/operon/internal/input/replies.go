package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/names"
	"github.com/operon-dev/operon/rules"
)

// Replies are the answers to calls. The zero value has none, and is safe for concurrent use.
type Replies struct {
	mu      sync.Mutex
	answers []answer
}

// answer is the reply to the calls whose URL or path matches a glob.
type answer struct {
	glob string
	body []byte
	err  error
}

// ReadReplies reads files that each hold a map from URLs and API paths to their answers.
func ReadReplies(files []string) (*Replies, error) {
	replies := &Replies{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		docs, err := rules.Parse(file, data)
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			if doc.Kind != rules.MapNode {
				return nil, &rules.Error{Pos: doc.Pos, Err: errors.New("a file of replies holds {URL or API path: answer}")}
			}
			if errs := replies.Add(doc, func(_ *rules.Node, value any) any { return value }); len(errs) > 0 {
				return nil, errs
			}
		}
	}
	return replies, nil
}

// Add takes the entries of a map. expand fills in the references in a value that is written at a node.
func (r *Replies) Add(entries *rules.Node, expand func(at *rules.Node, value any) any) (errs rules.Errors) {
	for _, entry := range entries.Fields {
		if !strings.ContainsAny(entry.Name(), "/*") {
			errs.Addf(entry.Key.Pos, "%q is neither a URL nor an API path", entry.Name())
		}
		a := answer{glob: entry.Name()}
		var err error
		switch {
		case entry.Value.IsNull():
			a.err = engine.ErrNoReply
		case entry.Value.Get("$error") != nil:
			a.err = errors.New(entry.Value.Get("$error").Text())
		case entry.Value.Get("$status") != nil:
			code, isNumber := entry.Value.Get("$status").Data().(int64)
			if !isNumber || code < 300 || code > 599 {
				err = errors.New("$status takes an HTTP status from 300 to 599; for a success, write the reply itself")
			}
			a.err = engine.HTTPStatus(int(code), entry.Value.Get("body").Text())
		default:
			a.body, err = bodyOf(entry.Value, expand)
		}
		if err != nil {
			errs.Addf(entry.Value.Pos, "%w", err)
		}
		r.mu.Lock()
		r.answers = append(r.answers, a)
		r.mu.Unlock()
	}
	return errs
}

func bodyOf(n *rules.Node, expand func(*rules.Node, any) any) ([]byte, error) {
	value := n.Data()
	if file := n.Get("$file"); file != nil {
		text, err := os.ReadFile(Beside(file, file.Text()))
		if err != nil {
			return nil, err
		}
		value = string(text)
	}
	value = expand(n, value)
	if text, isText := value.(string); isText {
		return []byte(text), nil
	}
	return json.Marshal(value)
}

// Answer gives the latest answer that matches, or else engine.ErrNoReply.
func (r *Replies) Answer(target string) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range slices.Backward(r.answers) {
		if names.Glob(a.glob, target) {
			return a.body, a.err
		}
	}
	return nil, fmt.Errorf("%w for %s", engine.ErrNoReply, target)
}

// Beside resolves a path that is written in n's file.
func Beside(n *rules.Node, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "builtin:") {
		return path
	}
	return filepath.Join(filepath.Dir(n.Pos.File), path)
}
