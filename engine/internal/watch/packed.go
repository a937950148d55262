package watch

import (
	"bytes"
	"sync"
	"weak"

	"github.com/klauspost/compress/s2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/internal/cluster"
	"github.com/operon-dev/operon/engine/internal/object"
)

// Children are most of what operon caches. Each is read only in its parent's passes, and they are
// much alike. So their caches keep compressed JSON, which is small and gives the collector nothing to scan.

// packer compresses the objects of one cache. Its dictionary is the first of them.
type packer struct {
	once       sync.Once
	dictionary *s2.Dict
	witness    *witness
}

// packed is an object in a cache's store.
type packed struct {
	packer *packer
	text   []byte

	mu sync.Mutex
	// unpacked serves the reads until the next collection that finds nobody holding it.
	unpacked weak.Pointer[object.Object]
}

// scratch is room for one object's two texts.
type scratch struct {
	plain      bytes.Buffer
	compressed []byte
}

var scratches = sync.Pool{New: func() any { return &scratch{} }}

// pack takes u over.
func (p *packer) pack(u *unstructured.Unstructured) (*packed, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.plain.Reset()
	if err := object.Write(&s.plain, u.Object); err != nil {
		return nil, err
	}
	p.once.Do(func() { p.dictionary = s2.MakeDict(bytes.Clone(s.plain.Bytes()), nil) })
	s.compressed = p.dictionary.Encode(s.compressed[:cap(s.compressed)], s.plain.Bytes())
	o := object.New(u)
	p.witness.see(o)
	return &packed{packer: p, text: bytes.Clone(s.compressed), unpacked: weak.Make(o)}, nil
}

func (p *packed) object() *object.Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	o := p.unpacked.Value()
	if o == nil {
		o = p.packer.unpack(p.text)
		p.unpacked = weak.Make(o)
	}
	return o
}

func (p *packer) unpack(compressed []byte) *object.Object {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.plain.Reset()
	text, err := p.dictionary.Decode(s.plain.AvailableBuffer(), compressed)
	var data map[string]any
	if err == nil {
		data, err = cluster.Parse(text)
	}
	if err != nil {
		panic(err) // pack made the text
	}
	o := object.New(&unstructured.Unstructured{Object: data})
	p.witness.see(o)
	return o
}

// GetObjectMeta gives the informer the object's key and version.
func (p *packed) GetObjectMeta() metav1.Object { return p.object() }

// listedKey is where the stand-in for a listed object has that object.
const listedKey = "packed"

// packPage puts stand-ins in place of a page's objects, as the informer would first collect all pages at their full size.
func (p *packer) packPage(page *unstructured.UnstructuredList) error {
	for i, u := range page.Items {
		metadata := map[string]any{"namespace": u.GetNamespace(), "name": u.GetName(), "resourceVersion": u.GetResourceVersion()}
		item, err := p.pack(&u)
		if err != nil {
			return err
		}
		page.Items[i].Object = map[string]any{"metadata": metadata, listedKey: item}
	}
	return nil
}
