package object

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"sync"
)

// encoder writes what encoding/json does. It spells the common unstructured
// values itself, since that package reflects on every key of every map.
type encoder struct {
	text []byte
	keys []string // a stack, of the maps that are open
	err  error
}

var encoders = sync.Pool{New: func() any { return &encoder{} }}

// Encode returns the JSON of an unstructured value.
func Encode(value any) ([]byte, error) {
	e := encode(value)
	defer encoders.Put(e)
	return slices.Clone(e.text), e.err
}

// Write writes what Encode returns, in one call and without a copy.
func Write(w io.Writer, value any) error {
	e := encode(value)
	defer encoders.Put(e)
	if e.err != nil {
		return e.err
	}
	_, err := w.Write(e.text)
	return err
}

// Hash returns 16 hex digits that identify an unstructured value. Claims store them.
func Hash(value any) string {
	e := encode(value)
	defer encoders.Put(e)
	digest := sha256.Sum256(append(e.text, '\n'))
	return hex.EncodeToString(digest[:8])
}

func encode(value any) *encoder {
	e := encoders.Get().(*encoder)
	e.text = e.text[:0]
	e.err = nil
	e.value(value)
	return e
}

func (e *encoder) value(value any) {
	switch v := value.(type) {
	case string:
		e.string(v)
	case int64:
		e.text = strconv.AppendInt(e.text, v, 10)
	case bool:
		e.text = strconv.AppendBool(e.text, v)
	case map[string]any:
		e.fields(v)
	case []any:
		encodeList(e, v, e.value)
	case []string:
		encodeList(e, v, e.string)
	default:
		e.other(v)
	}
}

func (e *encoder) fields(m map[string]any) {
	if m == nil {
		e.other(nil)
		return
	}
	outer := len(e.keys)
	for key := range m {
		e.keys = append(e.keys, key)
	}
	keys := e.keys[outer:]
	slices.Sort(keys)
	e.text = append(e.text, '{')
	for i, key := range keys {
		if i > 0 {
			e.text = append(e.text, ',')
		}
		e.string(key)
		e.text = append(e.text, ':')
		e.value(m[key])
	}
	e.text = append(e.text, '}')
	e.keys = e.keys[:outer]
}

func encodeList[T any](e *encoder, items []T, encodeItem func(T)) {
	if items == nil {
		e.other(nil)
		return
	}
	e.text = append(e.text, '[')
	for i, item := range items {
		if i > 0 {
			e.text = append(e.text, ',')
		}
		encodeItem(item)
	}
	e.text = append(e.text, ']')
}

func (e *encoder) string(s string) {
	before := len(e.text)
	e.text = append(e.text, '"')
	written := 0
	for i := range len(s) {
		switch b := s[i]; {
		case b == '"' || b == '\\':
			e.text = append(append(e.text, s[written:i]...), '\\')
			written = i
		case b < ' ' || b > '~' || b == '<' || b == '>' || b == '&':
			e.text = e.text[:before]
			e.other(s)
			return
		}
	}
	e.text = append(append(e.text, s[written:]...), '"')
}

func (e *encoder) other(value any) {
	text, err := json.Marshal(value)
	e.text = append(e.text, text...)
	if err != nil {
		e.err = err
	}
}
