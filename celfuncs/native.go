package celfuncs

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// A value that holds one part many times is small until it is copied or
// written out. These bound what it may become.
const (
	maxBytes = 16 << 20
	maxNodes = 1_000_000
	maxDepth = 200
)

var (
	errTooLarge     = errors.New("the value is too large")
	errTooManyBytes = fmt.Errorf("%w: over 16 MiB", errTooLarge)
	errTooManyNodes = fmt.Errorf("%w: over 1,000,000 items", errTooLarge)
	errTooDeep      = fmt.Errorf("%w: nested over 200 levels deep", errTooLarge)
	errAbsent       = errors.New("the value is an empty optional; give it a default with orValue")
)

// Native returns a deep copy of v as an unstructured value, made only of
// int64, float64, string, bool, nil, map[string]any and []any. v is a ref.Val,
// or a Go tree that may hold them at any depth.
//
// Quantities become their canonical text, timestamps RFC 3339 in UTC to the
// second, durations Go's text, bytes base64, and versions, URLs and addresses
// their text. A present optional is unwrapped; an empty one drops its key or
// list item, and is an error at the top. So are NaN, infinities, keys that are
// not strings, and results over 16 MiB, 1,000,000 nodes or 200 levels.
func Native(v any) (any, error) {
	var c copier
	return c.root(v)
}

// A Meter is told of work before it is done, and stops it with an error.
type Meter interface{ Spend(Cost) error }

// MeteredNative is Native, which pays for each list and map as it goes.
func MeteredNative(v any, meter Meter) (any, error) { return (&copier{meter: meter}).metered(v) }

// SharedNative is MeteredNative for a result that is only read. It costs the same, and has those parts of v that need no change.
func SharedNative(v any, meter Meter) (any, error) {
	return (&copier{meter: meter, shares: true}).metered(v)
}

func (c *copier) metered(v any) (any, error) {
	out, err := c.root(v)
	if err != nil {
		return nil, cmp.Or(c.stopped, err)
	}
	// The copy shares its texts, but is about to be written out.
	return out, c.meter.Spend(TextCost(c.bytes))
}

// readable is Native for a result that is only read. It has those parts of v that need no change.
func readable(v any) (any, error) {
	c := copier{shares: true}
	return c.root(v)
}

// clone is Native, except that quantities, timestamps and the like keep their
// types, for results that the expression goes on to use.
func clone(v any) (any, error) {
	c := copier{keepTypes: true}
	return c.root(v)
}

type copier struct {
	keepTypes bool
	// shares leaves the maps and lists that are unstructured throughout as they are.
	shares       bool
	bytes, nodes int

	meter   Meter // may be nil
	stopped error // the meter's
}

func (c *copier) pay(cost Cost) error {
	if c.meter != nil {
		c.stopped = c.meter.Spend(cost)
	}
	if c.stopped != nil {
		return errTooLarge // which ends the copy at once
	}
	return nil
}

func (c *copier) root(v any) (any, error) {
	v, ok := unwrap(v)
	if !ok {
		return nil, errAbsent
	}
	v, _, err := c.copy(v, 0)
	return v, err
}

func (c *copier) spend(bytes int) error {
	c.bytes += bytes
	if c.bytes > maxBytes {
		return errTooManyBytes
	}
	return nil
}

// open accounts for a map or list of n items before it is allocated.
func (c *copier) open(n, depth int) error {
	if depth >= maxDepth {
		return errTooDeep
	}
	if n < 0 || n > maxNodes-c.nodes {
		return errTooManyNodes
	}
	c.nodes += n
	return nil
}

// copy takes anything but an optional, and reports whether it gives v itself.
func (c *copier) copy(v any, depth int) (out any, isSame bool, err error) {
	switch t := v.(type) {
	case string:
		return v, true, c.spend(len(t))
	case nil, bool, int64:
		return v, true, nil
	case float64:
		return v, true, checkFinite(t)
	case map[string]any:
		return c.copyMap(t, depth)
	case []any:
		if list, isSame, err := c.copyList(t, depth); !isSame {
			return list, false, err
		}
		return v, true, nil
	case ref.Val:
		out, err = c.copyVal(t, depth)
	case map[string]string, []string, []map[string]any, []ref.Val, int, int32, uint, uint32, uint64, float32, []byte, time.Time, time.Duration:
		out, err = c.copyVal(toVal(v), depth)
	default:
		err = fmt.Errorf("a Go %T has no JSON form", v)
	}
	return out, false, err
}

// copyItem is copy for what a map or a list holds. It gives dropped for an empty optional.
func (c *copier) copyItem(item any, depth int) (out any, isSame bool, err error) {
	if _, isOptional := item.(*types.Optional); !isOptional {
		return c.copy(item, depth)
	}
	item, isPresent := unwrap(item)
	if !isPresent {
		return dropped{}, false, nil
	}
	out, _, err = c.copy(item, depth)
	return out, false, err
}

type dropped struct{}

func (c *copier) copyVal(v ref.Val, depth int) (any, error) {
	switch t := v.(type) {
	case types.String:
		return string(t), c.spend(len(t))
	case types.Int:
		return int64(t), nil
	case types.Bool:
		return bool(t), nil
	case types.Double:
		return float64(t), checkFinite(float64(t))
	case types.Null:
		return nil, nil
	case types.Uint:
		if t > math.MaxInt64 {
			return nil, errors.New("a uint is too large for a 64-bit integer")
		}
		return int64(t), nil
	case traits.Mapper:
		m, ok := viewMap(t).(map[string]any)
		if !ok {
			return nil, errors.New("a map has a key that is not a string; convert it with string()")
		}
		out, _, err := c.copyMap(m, depth)
		return out, err
	case traits.Lister:
		l, ok := Bare(t).([]any)
		if !ok {
			l, ok = viewList(t).([]any)
		}
		if !ok {
			return nil, errTooManyNodes
		}
		out, _, err := c.copyList(l, depth)
		return out, err
	case *types.Err:
		return nil, t
	}
	s, ok := textForm(v)
	switch {
	case c.keepTypes:
		return v, c.spend(len(s))
	case !ok:
		return nil, fmt.Errorf("%s has no JSON form", typeOf(v))
	}
	return s, c.spend(len(s))
}

// textForm spells the types that JSON lacks.
func textForm(v ref.Val) (string, bool) {
	switch v := v.(type) {
	case quantity:
		return v.String(), true
	case apiservercel.Quantity:
		return quantity{*v.Quantity}.String(), true
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339), true
	case types.Duration:
		return v.String(), true
	case types.Bytes:
		return base64.StdEncoding.EncodeToString(v), true
	case apiservercel.Semver:
		return v.String(), true
	case apiservercel.URL:
		return v.String(), true
	case apiservercel.IP:
		return v.String(), true
	case apiservercel.CIDR:
		return v.String(), true
	}
	return "", false
}

func (c *copier) copyMap(m map[string]any, depth int) (out map[string]any, isSame bool, err error) {
	if err := cmp.Or(c.open(len(m), depth), c.pay(MapCost(len(m)))); err != nil {
		return nil, false, err
	}
	if m == nil {
		return map[string]any{}, false, nil
	}
	out, isSame = m, c.shares
	if !isSame {
		out = maps.Clone(m)
	}
	var badKey string
	var bad error // that of the least key, so that the message is the same each time
	for key, item := range m {
		if err := c.spend(len(key)); err != nil {
			return nil, false, err
		}
		v, isItemSame, err := c.copyItem(item, depth+1)
		if isSame && !isItemSame {
			out, isSame = maps.Clone(m), false
		}
		switch {
		case errors.Is(err, errTooLarge):
			return nil, false, err
		case err != nil && (bad == nil || key < badKey):
			badKey = key
			bad = err
		case err != nil, isItemSame:
		case v == (dropped{}):
			delete(out, key)
		default:
			out[key] = v
		}
	}
	if bad != nil {
		return nil, false, under(badKey, bad)
	}
	return out, isSame, nil
}

func (c *copier) copyList(l []any, depth int) (out []any, isSame bool, err error) {
	if err := cmp.Or(c.open(len(l), depth), c.pay(ListCost(len(l)))); err != nil {
		return nil, false, err
	}
	isSame = c.shares && l != nil
	if !isSame {
		out = make([]any, 0, len(l))
	}
	for i, item := range l {
		v, isItemSame, err := c.copyItem(item, depth+1)
		if err != nil {
			return nil, false, underIndex(i, err)
		}
		if isSame && !isItemSame {
			out, isSame = append(make([]any, 0, len(l)), l[:i]...), false
		}
		if !isSame && v != (dropped{}) {
			out = append(out, v)
		}
	}
	if isSame {
		return l, true, nil
	}
	return out, false, nil
}

func checkFinite(f float64) error {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return fmt.Errorf("%v is not a finite number", f)
	}
	return nil
}

// A pathError places an error inside a value.
type pathError struct {
	path string
	err  error
}

func (e *pathError) Error() string { return e.path + ": " + e.err.Error() }
func (e *pathError) Unwrap() error { return e.err }

// under puts a step before the path of err.
func under(step string, err error) error {
	var inner *pathError
	switch {
	case errors.Is(err, errTooLarge): // the fault of the whole, not of this part
		return err
	case !errors.As(err, &inner):
		return &pathError{step, err}
	case inner.path != "" && inner.path[0] == '[':
		return &pathError{step + inner.path, inner.err}
	}
	return &pathError{step + "." + inner.path, inner.err}
}

func underIndex(i int, err error) error {
	return under("["+strconv.Itoa(i)+"]", err)
}
