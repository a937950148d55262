package celfuncs

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"gopkg.in/inf.v0"
	"k8s.io/apimachinery/pkg/api/resource"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// A quantity is Kubernetes' CEL quantity with operators added. It has the same
// type name and Value, so that library's functions accept it.
//
// Even the reading methods of resource.Quantity write to it, so it is held by
// value: each method works on a copy, and a quantity is safe to share.
type quantity struct{ q resource.Quantity }

var (
	quantityType        = apiservercel.QuantityType
	quantityRuntimeType = types.NewObjectType(quantityType.TypeName(),
		traits.AdderType, traits.SubtractorType, traits.MultiplierType, traits.DividerType, traits.ComparerType)

	errNotQuantity   = errors.New("the text is not a quantity such as 500m, 2 or 1.5Gi")
	errQuantityRange = errors.New("the quantity is out of range")
)

const (
	nano = 9 // Kubernetes keeps nine decimal places
	// quantityLimit is 1000E. No suffix is left for it, and it would print as 1.
	quantityLimit = 1e21
)

// toQuantity reads a quantity, a number or text.
func toQuantity(v any) (quantity, error) {
	switch v := view(v).(type) {
	case quantity:
		return v, nil
	case apiservercel.Quantity:
		return quantity{*v.Quantity}, nil
	case string:
		return parseQuantity(v)
	case int64:
		return wholeQuantity(v, resource.DecimalSI), nil
	case float64:
		if !(math.Abs(v) < quantityLimit) {
			return quantity{}, errQuantityRange
		}
		return parseQuantity(exactDecimal(v, nano).String())
	}
	return quantity{}, wrongType("the value", "a quantity, a number or a string", v)
}

// exactDecimal reads f as it is written, so that 0.1 is a tenth.
func exactDecimal(f float64, places inf.Scale) *inf.Dec {
	d, _ := new(inf.Dec).SetString(strconv.FormatFloat(f, 'f', -1, 64))
	return d.Round(d, places, inf.RoundHalfEven)
}

func parseQuantity(s string) (quantity, error) {
	// Parsing takes time and memory that grow with the exponent.
	if len(s) > 100 {
		return quantity{}, errNotQuantity
	}
	if i := strings.LastIndexAny(s, "eE"); i >= 0 {
		if exponent, err := strconv.ParseInt(s[i+1:], 10, 64); err == nil && (exponent > 100 || exponent < -100) {
			return quantity{}, errQuantityRange
		}
	}
	q, err := resource.ParseQuantity(s)
	if err != nil {
		return quantity{}, errNotQuantity
	}
	if whole, isWhole := q.AsInt64(); isWhole {
		return wholeQuantity(whole, q.Format), nil
	}
	return fromDecimal(q.AsDec(), q.Format)
}

func wholeQuantity(n int64, format resource.Format) quantity {
	return quantity{*resource.NewQuantity(n, format)}
}

// small returns a whole quantity that can be added to another such without overflow. Most are, and need no decimal.
func (a quantity) small() (int64, bool) {
	n, isWhole := a.q.AsInt64()
	return n, isWhole && n > math.MinInt64/2 && n < math.MaxInt64/2
}

// fromDecimal stores whole numbers as such, which asInteger needs.
func fromDecimal(d *inf.Dec, format resource.Format) (quantity, error) {
	if whole := new(inf.Dec).Round(d, 0, inf.RoundExact); whole != nil && whole.UnscaledBig().IsInt64() {
		return wholeQuantity(whole.UnscaledBig().Int64(), format), nil
	}
	q := resource.NewDecimalQuantity(*d, format)
	if math.Abs(q.AsApproximateFloat64()) >= quantityLimit {
		return quantity{}, errQuantityRange
	}
	return quantity{*q}, nil
}

// decimal is only for reading.
func (a quantity) decimal() *inf.Dec { return a.q.AsDec() }

// formatWith is the notation of a sum. As in Kubernetes, zero has none.
func (a quantity) formatWith(b quantity) resource.Format {
	if a.q.IsZero() {
		return b.q.Format
	}
	return a.q.Format
}

func (a quantity) plus(v any) (quantity, error) {
	b, err := toQuantity(v)
	if err != nil {
		return quantity{}, err
	}
	x, isXSmall := a.small()
	if y, isYSmall := b.small(); isXSmall && isYSmall {
		return wholeQuantity(x+y, a.formatWith(b)), nil
	}
	return fromDecimal(new(inf.Dec).Add(a.decimal(), b.decimal()), a.formatWith(b))
}

func (a quantity) minus(v any) (quantity, error) {
	b, err := toQuantity(v)
	if err != nil {
		return quantity{}, err
	}
	x, isXSmall := a.small()
	if y, isYSmall := b.small(); isXSmall && isYSmall {
		return wholeQuantity(x-y, a.formatWith(b)), nil
	}
	return fromDecimal(new(inf.Dec).Sub(a.decimal(), b.decimal()), a.formatWith(b))
}

func (a quantity) times(v any) (quantity, error) {
	n, err := toFactor(v)
	if err != nil {
		return quantity{}, err
	}
	product := new(inf.Dec).Mul(a.decimal(), n)
	return fromDecimal(product.Round(product, nano, inf.RoundFloor), a.q.Format)
}

func (a quantity) over(v any) (quantity, error) {
	n, err := toFactor(v)
	if err != nil {
		return quantity{}, err
	}
	if n.Sign() == 0 {
		return quantity{}, errors.New("division by zero")
	}
	return fromDecimal(new(inf.Dec).QuoRound(a.decimal(), n, nano, inf.RoundFloor), a.q.Format)
}

// toFactor keeps more decimal places of a double than a quantity can.
func toFactor(v any) (*inf.Dec, error) {
	switch n := view(v).(type) {
	case int64:
		return inf.NewDec(n, 0), nil
	case float64:
		if err := checkFinite(n); err != nil {
			return nil, err
		}
		return exactDecimal(n, 40), nil
	}
	q, err := toQuantity(v)
	return q.decimal(), err
}

// scaledInt is the quantity in units of 10^-places, rounded away from zero.
func (a quantity) scaledInt(places inf.Scale) (int64, error) {
	n := new(inf.Dec).Round(a.decimal(), places, inf.RoundUp).UnscaledBig()
	if !n.IsInt64() {
		return 0, errors.New("the quantity is too large for an int")
	}
	return n.Int64(), nil
}

func (a quantity) String() string { return a.q.String() }

func (a quantity) Add(b ref.Val) ref.Val      { return operatorResult(a.plus(b)) }
func (a quantity) Subtract(b ref.Val) ref.Val { return operatorResult(a.minus(b)) }
func (a quantity) Multiply(b ref.Val) ref.Val { return operatorResult(a.times(b)) }
func (a quantity) Divide(b ref.Val) ref.Val   { return operatorResult(a.over(b)) }

func operatorResult(q quantity, err error) ref.Val {
	if err != nil {
		return types.WrapErr(fmt.Errorf("quantity arithmetic: %w", err))
	}
	return q
}

func (a quantity) Compare(v ref.Val) ref.Val {
	b, err := toQuantity(v)
	if err != nil {
		return types.WrapErr(fmt.Errorf("compare with a quantity: %w", err))
	}
	return types.Int(a.q.Cmp(b.q))
}

func (a quantity) Equal(v ref.Val) ref.Val {
	return types.Bool(a.Compare(v) == types.IntZero)
}

func (a quantity) Type() ref.Type { return quantityRuntimeType }

func (a quantity) Value() any { return new(a.q.DeepCopy()) }

func (a quantity) ConvertToNative(t reflect.Type) (any, error) {
	return apiservercel.Quantity{Quantity: new(a.q.DeepCopy())}.ConvertToNative(t)
}

func (a quantity) ConvertToType(t ref.Type) ref.Val {
	switch t.TypeName() {
	case quantityType.TypeName():
		return a
	case types.StringType.TypeName():
		return types.String(a.String())
	case types.TypeType.TypeName():
		return quantityRuntimeType
	}
	return types.NewErr("a quantity cannot be converted to %s", t.TypeName())
}
