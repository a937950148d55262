package cluster

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operon-dev/operon/engine/internal/object"
)

// The dynamic client's own decoders scan each watch event about a dozen times,
// which would be most of operon's CPU. These do it in one parse, and leave all but
// plain objects, lists and events to them.

// onePass is the dynamic client's serializer with faster JSON.
type onePass struct {
	runtime.NegotiatedSerializer
	infos []runtime.SerializerInfo
}

func (s onePass) SupportedMediaTypes() []runtime.SerializerInfo { return s.infos }

func inOnePass(stock runtime.NegotiatedSerializer) onePass {
	s := onePass{NegotiatedSerializer: stock}
	for _, info := range stock.SupportedMediaTypes() {
		if info.MediaType == runtime.ContentTypeJSON {
			stream := *info.StreamSerializer
			stream.Serializer = eventDecoder{stream.Serializer}
			stream.Framer = framer{stream.Framer}
			info.Serializer = objectCodec{info.Serializer}
			info.StreamSerializer = &stream
		}
		s.infos = append(s.infos, info)
	}
	return s
}

type objectCodec struct{ runtime.Serializer }

func (d objectCodec) Encode(obj runtime.Object, w io.Writer) error {
	u, isObject := obj.(*unstructured.Unstructured)
	if !isObject {
		return d.Serializer.Encode(obj, w)
	}
	return object.Write(w, u.Object)
}

func (d objectCodec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if list, isList := into.(*unstructured.UnstructuredList); isList && parseList(data, list) {
		return list, new(list.GroupVersionKind()), nil
	}
	u, isObject := into.(*unstructured.Unstructured)
	if into == nil {
		u = &unstructured.Unstructured{}
	} else if !isObject {
		return d.Serializer.Decode(data, defaults, into)
	}
	content := parseOnce(data)
	kind := (&unstructured.Unstructured{Object: content}).GroupVersionKind()
	if kind.Kind == "" || kind.Kind == "Status" {
		return d.Serializer.Decode(data, defaults, into)
	}
	u.Object = content
	return u, &kind, nil
}

type eventDecoder struct{ runtime.Serializer }

func (d eventDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	event, isEvent := into.(*metav1.WatchEvent)
	rest, starts := bytes.CutPrefix(bytes.TrimSpace(data), []byte(`{"type":"`))
	kind, rest, goesOn := bytes.Cut(rest, []byte(`","object":`))
	var body scanner
	if !isEvent || !starts || !goesOn || bytes.ContainsAny(kind, `"\`) || body.end(rest) != len(rest)-1 {
		return d.Serializer.Decode(data, defaults, into)
	}
	// The caller decodes the object before it reads on, so the bytes need no copy.
	event.Type = string(kind)
	event.Object.Raw = rest[:len(rest)-1]
	return event, nil, nil
}

type framer struct{ runtime.Framer }

func (framer) NewFrameReader(r io.ReadCloser) io.ReadCloser {
	return &frameReader{Closer: r, r: bufio.NewReader(r)}
}

// frameReader reads one JSON object at a time. It answers io.ErrShortBuffer while there is more of the same one.
type frameReader struct {
	io.Closer
	r *bufio.Reader
	scanner
}

func (f *frameReader) Read(out []byte) (n int, err error) {
	for n < len(out) {
		if _, err := f.r.Peek(1); err != nil {
			if errors.Is(err, io.EOF) && f.depth > 0 {
				err = io.ErrUnexpectedEOF
			}
			return 0, err
		}
		chunk, _ := f.r.Peek(min(f.r.Buffered(), len(out)-n)) // it is buffered
		end := f.end(chunk)
		if end >= 0 {
			chunk = chunk[:end]
		}
		n += copy(out[n:], chunk)
		_, err := f.r.Discard(len(chunk))
		if err != nil || end >= 0 {
			return n, err
		}
	}
	return n, io.ErrShortBuffer
}

// scanner finds where a JSON object ends, across chunks.
type scanner struct {
	depth            int
	inText, escaping bool
}

// end returns the index after the closing brace, or -1.
func (s *scanner) end(chunk []byte) int {
	for i, b := range chunk {
		switch {
		case s.escaping:
			s.escaping = false
		case b == '"':
			s.inText = !s.inText
		case s.inText:
			s.escaping = b == '\\'
		case b == '{':
			s.depth++
		case b == '}':
			s.depth--
			if s.depth <= 0 {
				s.depth = 0
				return i + 1
			}
		}
	}
	return -1
}
