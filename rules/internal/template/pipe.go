package template

import (
	"errors"
	"fmt"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/rules/internal/cost"
)

// pipe is a value and the edits that are made to it.
type pipe struct {
	place
	typeName string
	start    node   // nil when the caller of Tree.Edit gives it
	scope    *Scope // holds it
	edits    *list
}

// patch is $patch.
type patch struct {
	place
	value node
}

func (n *patch) eval(f *Frame) (any, error) { return n.value.eval(f) }

func (p *pipe) eval(f *Frame) (any, error) {
	start, ok, err := evalShared(p.start, f)
	if err != nil || !ok {
		return absent, err
	}
	return p.run(f, start)
}

func (p *pipe) run(f *Frame, start any) (any, error) {
	e := editing{pipe: p, frame: p.scope.Enter(f), mark: f.run.meter.Mark()}
	e.set(start)
	err := e.edit(p.edits, e.frame)
	return e.it, err
}

// editing is one run of a pipe.
type editing struct {
	pipe  *pipe
	frame *Frame // its one slot is it
	it    any
	mark  cost.Mark // from before the first edit
}

func (e *editing) set(it any) {
	e.it = it
	e.frame.slots[0] = toCEL(it)
}

func (e *editing) edit(n node, f *Frame) error {
	if edits, ok := n.(*list); ok {
		for _, item := range edits.items {
			if err := expand(item, f, e.edit); err != nil {
				return err
			}
		}
		return nil
	}
	value, ok, err := evalShared(n, f)
	if err != nil {
		return err
	}
	if !ok {
		return errAbsent
	}
	switch n.(type) {
	case *object, *patch:
		value, err = e.pipe.patched(e.it, value)
		if err != nil {
			return errorAt(n, err)
		}
	}
	e.set(value)

	// A patch may copy any part of it, and what it was before is garbage.
	size := celfuncs.Measure(value, cost.Default.Memory)
	f.run.meter.Trim(e.mark, 0)
	return f.spend(n, size)
}

func (p *pipe) patched(it, patch any) (any, error) {
	if patch == nil {
		return it, nil
	}
	base, baseOK := it.(map[string]any)
	over, overOK := patch.(map[string]any)
	if !baseOK || !overOK {
		return nil, fmt.Errorf("cannot patch %s with %s; both must be maps", Describe(it), Describe(patch))
	}
	return celfuncs.StrategicMerge(base, over, p.typeName)
}

func checkTypeName(name string) error {
	if name == "" {
		return errors.New("name a built-in type, such as PodSpec")
	}
	_, err := celfuncs.StrategicMerge(map[string]any{}, map[string]any{}, name)
	return err
}
