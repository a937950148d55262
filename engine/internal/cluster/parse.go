package cluster

import (
	"hash/maphash"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/util/json"
)

// A cluster's objects repeat themselves: the pods of one template differ in
// little but their names. So the parser reuses the maps, lists and texts that
// it has made before, which saves most of a cache's memory, and the time to build it.

const (
	// maxShared is the size, in bytes of text, of the largest value that is shared.
	// With recentValues it bounds what the table can keep alive.
	maxShared    = 2048
	recentValues = 1 << 13
)

// shared is a value that is never changed. Its 64-bit hash has a secret seed, so that stands for its content.
type shared struct {
	hash  uint64
	value any
}

var (
	recent [recentValues]atomic.Pointer[shared]
	seed   = maphash.MakeSeed()
)

// A parser takes some twenty times the memory of its text, and keeps it for the
// next. So large texts have parsers of their own, and only a few at a time.
const largeText = 64 << 10

var (
	smallParsers = sync.Pool{New: func() any { return &parser{} }}
	largeParsers = sync.Pool{New: func() any { return &parser{} }}
	// largeTurns has an item for each large text that is being parsed.
	largeTurns = make(chan struct{}, 2)
)

type parser struct {
	fastjson.Parser
	nodes []node // in the order of the text
	next  int
	text  []byte
}

type node struct {
	hash        uint64
	size, nodes int
}

// Parse reads a JSON object as a cluster's replies are read, so the result shares parts with theirs.
func Parse(data []byte) (map[string]any, error) {
	content := parseObject(data)
	if content == nil { // such as one that is nested too deep for that parser
		err := json.Unmarshal(data, &content)
		return content, err
	}
	return content, nil
}

// parseObject returns nil for anything but a JSON object.
func parseObject(data []byte) map[string]any {
	parsers := &smallParsers
	if len(data) > largeText {
		parsers = &largeParsers
		largeTurns <- struct{}{}
		defer func() { <-largeTurns }()
	}
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	v, err := p.ParseBytes(data)
	if err != nil {
		return nil
	}
	p.nodes = p.nodes[:0]
	p.next = 0
	p.measure(v)
	content, _ := p.convert(v, 0).(map[string]any)
	return content
}

// measure hashes a value and all those in it.
func (p *parser) measure(v *fastjson.Value) node {
	at := len(p.nodes)
	kind := v.Type()
	p.nodes = append(p.nodes, node{})
	n := node{hash: uint64(kind), size: 4}
	add := func(key []byte, inner node) {
		n.hash = maphash.Comparable(seed, [3]uint64{n.hash, maphash.Bytes(seed, key), inner.hash})
		n.size += len(key) + inner.size
	}
	switch kind {
	case fastjson.TypeObject:
		v.GetObject().Visit(func(key []byte, v *fastjson.Value) { add(key, p.measure(v)) })
	case fastjson.TypeArray:
		for _, item := range v.GetArray() {
			add(nil, p.measure(item))
		}
	case fastjson.TypeString:
		add(v.GetStringBytes(), node{})
	default:
		p.text = v.MarshalTo(p.text[:0])
		add(p.text, node{})
	}
	n.nodes = len(p.nodes) - at
	p.nodes[at] = n
	return n
}

// convert leaves the object itself and its top-level maps unshared. Its owner may change it and its metadata.
func (p *parser) convert(v *fastjson.Value, depth int) any {
	n := p.nodes[p.next]
	if n.size > maxShared || (depth < 2 && v.Type() == fastjson.TypeObject) {
		return p.build(v, depth)
	}
	slot := &recent[n.hash%recentValues]
	if known := slot.Load(); known != nil && known.hash == n.hash {
		p.next += n.nodes
		return known.value
	}
	value := p.build(v, depth)
	slot.Store(&shared{n.hash, value})
	return value
}

func (p *parser) build(v *fastjson.Value, depth int) any {
	p.next++
	switch v.Type() {
	case fastjson.TypeObject:
		object := v.GetObject()
		m := make(map[string]any, object.Len())
		object.Visit(func(key []byte, v *fastjson.Value) { m[sharedKey(key)] = p.convert(v, depth+1) })
		return m
	case fastjson.TypeArray:
		items := v.GetArray()
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = p.convert(item, depth+1)
		}
		return list
	case fastjson.TypeString:
		return string(v.GetStringBytes())
	case fastjson.TypeNumber:
		return number(v.String())
	case fastjson.TypeNull:
		return nil
	}
	return v.GetBool()
}

func sharedKey(key []byte) string {
	hash := maphash.Bytes(seed, key)
	slot := &recent[hash%recentValues]
	if known := slot.Load(); known != nil && known.hash == hash {
		if text, ok := known.value.(string); ok {
			return text
		}
	}
	text := string(key)
	slot.Store(&shared{hash, text})
	return text
}

// number reads as apimachinery does. The library's own conversion is not exact to the last bit.
func number(text string) any {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	fraction, _ := strconv.ParseFloat(text, 64) // a server sends only valid numbers
	return fraction
}
