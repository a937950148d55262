package celfuncs

import (
	"math/bits"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// A Price says what a call of a function costs.
type Price struct {
	// Work is paid before the call, which cannot be interrupted. Its Bytes are
	// needed only while the call lasts. It gets the first, the second and the
	// third argument, a receiver among them, or nil for those that the call lacks.
	Work func(a, b, c ref.Val) Cost
	// Result is what was made for the result. a and b are as for Work.
	Result func(result, a, b ref.Val) Cost
}

// PriceOf returns the price of a function, or false if a call takes no more
// than one unit whatever its arguments. A function that is not listed here
// pays as if it copied its arguments and made all of its result.
func PriceOf(function string) (Price, bool) {
	price, listed := prices[function]
	if !listed {
		return Price{Work: copying(1), Result: madeWhole}, true
	}
	return price, price.Work != nil
}

var prices = func() map[string]Price {
	all := map[string]Price{}
	set := func(price Price, functions string) {
		for name := range strings.FieldsSeq(functions) {
			all[name] = price
		}
	}
	set(Price{}, `!_ -_ _-_ _*_ _/_ _%_ @not_strictly_false type dyn hasValue value or orValue first last empty nonEmpty
		optional.of optional.none optional.ofNonZeroValue deleting attempt`)
	set(Price{Work: scanning, Result: madeOwn}, `_<_ _<=_ _>_ _>=_ contains startsWith endsWith string bytes int uint double bool
		charAt substring lowerAscii upperAscii trim replace join reverse slice flatten lists.range compact sha256 fnv32a shortName
		toBase64 fromBase64 base64.encode base64.decode shellQuote strings.quote isInt isDuration optional.unwrap unwrapOpt`)
	set(Price{Work: scanning, Result: madeNothing}, "coalesce sum min max isSorted math.@min math.@max")
	set(Price{Work: parsing, Result: madeOwn}, `quantity isQuantity sumQuantities add sub whole milli floor scaled timestamp duration
		image isImage semver isSemver url isURL ip isIP cidr isCIDR validate`)
	set(Price{Work: fixed(8), Result: madeNothing}, "label annotation")
	set(Price{Work: fixed(30), Result: madeOwn}, "ownerRef controllerRef")
	set(Price{Work: fixed(50), Result: madeNothing}, "get on")
	set(Price{Work: fixed(50), Result: madeList}, "list where")
	set(Price{Work: searchingAt("status", "conditions"), Result: madeNothing}, "condition isTrue")
	set(Price{Work: searchingAt("metadata", "ownerReferences"), Result: madeNothing}, "controller")
	set(Price{Work: sizing, Result: madeNothing}, "size")
	set(Price{Work: comparing, Result: madeNothing}, "_==_ _!=_")
	set(Price{Work: finding, Result: madeNothing}, "@in")
	set(Price{Work: locating, Result: madeNothing}, "indexOf lastIndexOf")
	set(Price{Work: pairing, Result: madeNothing}, "sets.contains sets.intersects sets.equivalent glob")
	set(Price{Work: fixed(1), Result: madeSum}, "_+_")
	set(Price{Work: fixed(1), Result: madeEntries}, "cel.@mapInsert")
	set(Price{Work: splitting, Result: madeOwn}, "split")
	set(Price{Work: ordering, Result: madeOwn}, "sort keys values")
	set(Price{Work: orderingMap, Result: madeNothing}, OrderedFunction)
	set(Price{Work: byKeys, Result: madeOwn}, "@sortBy @distinctBy @groupBy @takeWhile")
	set(Price{Work: walking, Result: madeOwn}, "distinct mergeBy")
	set(Price{Work: copying(3), Result: madeOwn}, "toJSON hash format matchLabels selectorText")
	set(Price{Work: copying(20), Result: madeOwn}, "toYAML")
	set(Price{Work: copying(20), Result: madeWhole}, "leaves")
	set(Price{Work: decoding(1), Result: madeWhole}, "fromJSON tryJSON")
	set(Price{Work: decoding(8), Result: madeWhole}, "fromYAML tryYAML")
	set(Price{Work: following, Result: madeOwn}, "at")
	set(Price{Work: editingPaths, Result: madeWhole}, "pick omit replaceAt")
	set(Price{Work: judgingReady, Result: madeNothing}, "ready")
	set(Price{Work: matchingNode, Result: madeNothing}, "matchNode")
	set(Price{Work: matching, Result: madeOwn}, "matches find regex.extract regex.replace")
	set(Price{Work: matchingAll, Result: madeOwn}, "findAll regex.extractAll")
	return all
}()

func madeNothing(_, _, _ ref.Val) Cost    { return Cost{} }
func madeOwn(result, _, _ ref.Val) Cost   { return OwnCost(result) }
func madeWhole(result, _, _ ref.Val) Cost { return whole(result) }

// madeList is for the objects of a source, which are sorted, and stay the cache's.
func madeList(result, _, _ ref.Val) Cost {
	return OwnCost(result).Plus(Cost{Units: 4 * length(result)})
}

func madeSum(result, a, b ref.Val) Cost {
	switch a.(type) {
	case traits.MutableLister: // what a comprehension collects
		return Cost{Units: length(b), Bytes: 2 * ItemBytes * length(b)}
	case traits.Lister: // the sum refers to both lists
		return ListCost(0)
	}
	return OwnCost(result)
}

func madeEntries(_, _, b ref.Val) Cost {
	entries := 1
	if m, ok := b.(traits.Mapper); ok {
		entries = size(m)
	}
	return Cost{Units: 3 * entries, Bytes: 96 * entries}
}

// length is the bytes of a text or the items of a list or a map, and otherwise 0.
func length(v any) int {
	v, _ = unwrap(v)
	switch v := v.(type) {
	case types.String:
		return len(v)
	case traits.Sizer:
		return size(v)
	}
	return 0
}

func textOf(v ref.Val) string {
	if data, ok := v.(types.Bytes); ok {
		return string(data)
	}
	text, _ := view(v).(string)
	return text
}

type work = func(a, b, c ref.Val) Cost

func fixed(units int) work {
	return func(_, _, _ ref.Val) Cost { return Cost{Units: units} }
}

// scanning goes once through the top level of its arguments.
func scanning(a, b, _ ref.Val) Cost { return Cost{Units: OwnCost(a).Units + OwnCost(b).Units} }

func parsing(a, b, _ ref.Val) Cost { return Cost{Units: 20 * (OwnCost(a).Units + OwnCost(b).Units)} }

// sizing counts the characters of a text. A list or a map knows its size.
func sizing(a, _, _ ref.Val) Cost {
	text, _ := a.(types.String)
	return Cost{Units: len(text) / 16}
}

func searchingAt(keys ...string) work {
	return func(a, _, _ ref.Val) Cost {
		items, _ := dig(a, keys...).([]any)
		return Cost{Units: 8 + 2*len(items)}
	}
}

// copying goes through all of its arguments, so many times.
func copying(times int) work {
	return func(a, b, c ref.Val) Cost {
		cost := whole(a)
		if b != nil {
			cost = cost.Plus(whole(b))
		}
		if c != nil {
			cost = cost.Plus(whole(c))
		}
		return Cost{Units: times * cost.Units, Bytes: min(times, 2) * cost.Bytes}
	}
}

// walking goes through all of its arguments, and copies none.
func walking(a, b, c ref.Val) Cost { return Cost{Units: copying(1)(a, b, c).Units} }

func comparing(a, b, _ ref.Val) Cost {
	if length(a) == 0 || length(a) != length(b) {
		return Cost{}
	}
	return Cost{Units: whole(a).Units}
}

func finding(item, in, _ ref.Val) Cost {
	if list, ok := in.(traits.Lister); ok {
		return Cost{Units: size(list) * whole(item).Units}
	}
	return Cost{Units: OwnCost(item).Units}
}

func locating(in, item, _ ref.Val) Cost {
	if _, ok := in.(traits.Lister); ok {
		return finding(item, in, nil)
	}
	return Cost{Units: length(in) * (4 + length(item)) / 32, Bytes: 4 * length(in)}
}

// pairing may compare each part of one argument with each part of the other.
func pairing(a, b, _ ref.Val) Cost {
	return Cost{Units: 1 + length(a)*whole(b).Units/2}
}

func splitting(text, separator, _ ref.Val) Cost {
	parts := strings.Count(textOf(text), textOf(separator)) + 1
	return ListCost(parts).Plus(Cost{Units: OwnCost(text).Units})
}

func ordering(a, _, _ ref.Val) Cost {
	n := length(a)
	return Cost{Units: 2 * n * bits.Len(uint(n)), Bytes: 2 * ItemBytes * n}
}

func orderingMap(a, _, _ ref.Val) Cost {
	if _, ok := a.(traits.Mapper); ok {
		return ordering(a, nil, nil)
	}
	return Cost{}
}

// byKeys compares or hashes the keys of keyedMacro's pairs.
func byKeys(pairs, _, _ ref.Val) Cost {
	list, ok := pairs.(traits.Lister)
	if !ok {
		return Cost{}
	}
	keys := 0
	for i := 0; i < size(list) && keys < unaffordable; i++ {
		keys += 2 + whole(list.Get(types.Int(i)).(traits.Lister).Get(types.IntZero)).Units
	}
	return Cost{Units: keys * bits.Len(uint(size(list))), Bytes: 4 * ItemBytes * size(list)}
}

// decoding goes by the punctuation, which tells how many values a text can hold.
func decoding(times int) work {
	return func(a, _, _ ref.Val) Cost {
		text := textOf(a)
		values := strings.Count(text, ",") + strings.Count(text, ":") + strings.Count(text, "[") + strings.Count(text, "- ")
		cost := Cost{Units: 4*values + len(text)/4, Bytes: 32*values + len(text)}
		return cost.times(times).Plus(MapCost(0).times(strings.Count(text, "{")))
	}
}

func following(v, spelt, _ ref.Val) Cost {
	p, err := parsePath(spelt)
	if err != nil {
		return Cost{}
	}
	visited := 0
	p.count(v, &visited)
	if visited > maxNodes {
		return Cost{Units: unaffordable}
	}
	return Cost{Units: visited * (4 + len(p.keys)), Bytes: visited * ItemBytes}
}

func editingPaths(v, paths, value ref.Val) Cost {
	cost := copying(1)(v, paths, value)
	cost.Units *= 1 + length(paths)/16
	return cost
}

func judgingReady(obj, _, _ ref.Val) Cost {
	if dig(obj, "kind") == "Pod" && dig(obj, "apiVersion") == "v1" {
		return searchingAt("status", "conditions")(obj, nil, nil)
	}
	return whole(obj)
}

func matchingNode(selector, node, _ ref.Val) Cost {
	labels, _ := dig(node, "metadata", "labels").(map[string]any)
	return whole(selector).times(8).Plus(MapCost(len(labels)))
}

// matching compiles a regular expression, and runs it.
func matching(text, pattern, _ ref.Val) Cost {
	if length(pattern) > 1<<16 {
		return Cost{Units: unaffordable}
	}
	instructions := RegexSize(textOf(pattern))
	return RegexCost(length(text), instructions).Plus(Cost{Units: 20 * instructions, Bytes: 100 * instructions})
}

// RegexSize returns about how many instructions a regular expression compiles to, or 0 if it is wrong.
func RegexSize(pattern string) int {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	return regexSize(parsed)
}

func regexSize(re *syntax.Regexp) int {
	instructions := 1
	if re.Op == syntax.OpLiteral {
		instructions = len(re.Rune)
	}
	for _, sub := range re.Sub {
		instructions += regexSize(sub)
	}
	return instructions * max(re.Min, re.Max, 1)
}

// RegexCost is the cost of running a compiled regular expression of so many instructions over a text.
func RegexCost(textLength, instructions int) Cost {
	return Cost{Units: 4 + textLength*(4+instructions)/8}
}

func matchingAll(text, pattern, _ ref.Val) Cost {
	cost := matching(text, pattern, nil)
	matches := length(text) + 1 // at most
	if matches > 1<<12 && cost.Units < 1<<27 {
		matches = countMatches(textOf(text), textOf(pattern))
	}
	return cost.Plus(Cost{Units: 4 * matches, Bytes: 96 * matches})
}

// countMatches keeps none of the matches, as the functions that list them would.
func countMatches(text, pattern string) (matches int) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return 0
	}
	compiled.ReplaceAllStringFunc(text, func(string) string {
		matches++
		return ""
	})
	return matches
}
