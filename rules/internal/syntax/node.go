// Package syntax reads YAML into nodes that know their place, and collects
// the errors found in them.
package syntax

// Kind is the shape of a Node.
type Kind int

// The shapes.
const (
	Scalar Kind = iota
	Map
	List
)

// Node is a YAML value, with aliases and merge keys resolved.
type Node struct {
	Kind Kind
	Pos  Pos

	Value   any // of a scalar: string, int64, float64, bool or nil
	TextPos Pos // where a string's text starts, past any quote or block header
	Plain   bool

	Fields []Field
	Items  []*Node
}

// Field is an entry of a map. Its key is always text.
type Field struct {
	Key   *Node
	Value *Node
}

// Name returns the field's key.
func (f Field) Name() string { return f.Key.Text() }

// Text returns the value of a string, and "" for any other node.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	text, _ := n.Value.(string)
	return text
}

// IsNull reports whether n is missing or null.
func (n *Node) IsNull() bool { return n == nil || (n.Kind == Scalar && n.Value == nil) }

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, f := range n.Fields {
		if f.Name() == key {
			return f.Value
		}
	}
	return nil
}

// Data returns the node as an unstructured value, evaluating nothing.
func (n *Node) Data() any {
	switch n.Kind {
	case Map:
		m := make(map[string]any, len(n.Fields))
		for _, f := range n.Fields {
			m[f.Name()] = f.Value.Data()
		}
		return m
	case List:
		l := make([]any, len(n.Items))
		for i, item := range n.Items {
			l[i] = item.Data()
		}
		return l
	}
	return n.Value
}
