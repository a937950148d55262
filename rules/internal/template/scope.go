// Package template compiles and evaluates trees: YAML with ${…} expressions
// and $-forms in it. Names are resolved at compile time, so a tree knows what
// it reads and where its objects come from.
package template

import (
	"regexp"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Role says where the value of a name comes from.
type Role int

// The roles.
const (
	Let          Role = iota // a tree, evaluated when first read
	Def                      // a tree with parameters
	Local                    // a parameter, a loop variable or it
	Constant                 // fixed at compile time
	HostVariable             // supplied by the Host
	HostFunction
	HostSource
)

// Binding is a name in a Scope.
type Binding struct {
	Name string
	Role Role
	Pos  syntax.Pos
	// Used reports whether any expression names it, even in a dead branch.
	Used bool
	// Listed says that public names it, and Shared that another file uses it.
	Listed, Shared bool

	file        string // the only one that sees it, or the folder of the only library; empty for all
	scope       *Scope
	slot        int
	arity       int
	value       any   // of a Constant
	over        node  // what a loop variable ranges over
	isMemo      bool  // a Def whose results are kept
	isParameter bool  // of a def
	given       bool  // the Let holds the value itself, and is read only where there is one
	keyed       bool  // the loop variable takes the values of a map too
	tree        *Tree // of a Let or a Def, once compiled

	body      *syntax.Node
	inner     *Scope // of a Def's parameters
	compiling bool
}

// Scope is a set of names, inside those of its parent. Variables and
// functions do not hide one another.
type Scope struct {
	c      *Compiler
	parent *Scope
	names  map[key]*Binding
	order  []*Binding
	// slots counts its lets and locals. A frame starts with only the first few, up to the last local.
	slots, locals int
	constants     *Frame
	imports       map[string][]string // the names that each import lists, by folderOf its files
}

// key finds a Binding in its Scope.
type key struct {
	name     string
	function bool
	file     string
}

func (b *Binding) key() key {
	return key{name: b.Name, function: b.Role == Def || b.Role == HostFunction, file: b.file}
}

// isInput reports whether the name brings a value into a tree from outside: from the Host, or from a loop.
func (b *Binding) isInput() bool {
	return b.Role != Let && b.Role != Def && b.Role != Constant && !b.isParameter
}

// Child returns a new scope inside s.
func (s *Scope) Child() *Scope {
	return &Scope{c: s.c, parent: s, names: map[key]*Binding{}}
}

// Bindings returns the names declared in s itself, in order.
func (s *Scope) Bindings() []*Binding { return s.order }

// Host declares variables that the Host supplies.
func (s *Scope) Host(names ...string) *Scope {
	for _, name := range names {
		s.add(&Binding{Name: name, Role: HostVariable})
	}
	return s
}

// HostFunction declares a function that the Host supplies.
func (s *Scope) HostFunction(name string, arity int) {
	s.add(&Binding{Name: name, Role: HostFunction, arity: arity})
}

// Source declares a source that the Host supplies.
func (s *Scope) Source(name *syntax.Node) {
	b := &Binding{Name: name.Text(), Role: HostSource, Pos: name.Pos}
	s.keepInLibrary(b)
	s.declare(b)
}

// Constant declares a name with a fixed value.
func (s *Scope) Constant(name string, value any) {
	s.add(&Binding{Name: name, Role: Constant, value: value})
}

// Let declares the names of a let map. They are compiled when first used, or by Finish.
func (s *Scope) Let(n *syntax.Node) {
	for _, b := range s.lets(n) {
		s.declare(b)
	}
}

// Defs declares the functions of a defs map.
func (s *Scope) Defs(n *syntax.Node) {
	for _, b := range s.defs(n) {
		s.declare(b)
	}
}

// Library declares the lets, defs and memos of a Bundle or a Library. With a list of
// public names, only their own file sees the others.
func (s *Scope) Library(let, defs, memos, public *syntax.Node) {
	bindings := slices.Concat(s.lets(let), s.defs(defs), s.memos(memos))
	if public != nil {
		s.keepInFile(bindings, public)
	}
	for _, b := range bindings {
		s.keepInLibrary(b)
		s.declare(b)
	}
}

// keepInFile confines the bindings that public does not list.
func (s *Scope) keepInFile(bindings []*Binding, public *syntax.Node) {
	if public.Kind != syntax.List {
		s.c.Errors.Addf(public.Pos, "public is a list of the names that other files may use, such as [labels], or []")
		return
	}
	var declared, listed []string
	for _, b := range bindings {
		declared = append(declared, b.Name)
	}
	for _, item := range public.Items {
		listed = append(listed, item.Text())
		if !slices.Contains(declared, item.Text()) {
			s.c.Errors.Addf(item.Pos, "this document has no let or def %q%s", item.Text(), syntax.Suggest(item.Text(), declared))
		}
	}
	for _, b := range bindings {
		b.Listed = slices.Contains(listed, b.Name)
		if !b.Listed {
			b.file = b.Pos.File
		}
	}
}

func (s *Scope) lets(n *syntax.Node) (lets []*Binding) {
	for _, f := range s.c.fields(n, "names and their values") {
		if strings.Contains(f.Name(), "(") {
			s.c.Errors.Addf(f.Key.Pos, "%s has parameters; move it to defs", f.Name())
			continue
		}
		lets = append(lets, &Binding{Name: f.Name(), Role: Let, Pos: f.Key.Pos, body: f.Value})
	}
	return lets
}

var signature = regexp.MustCompile(`^(\w+)\((.*)\)$`)

func (s *Scope) defs(n *syntax.Node) (defs []*Binding) {
	for _, f := range s.c.fields(n, "functions, such as name(a, b)") {
		m := signature.FindStringSubmatch(f.Name())
		if m == nil {
			s.c.Errors.Addf(f.Key.Pos, "write a def as name(a, b); a value without parameters belongs in let")
			continue
		}
		def := &Binding{Name: m[1], Role: Def, Pos: f.Key.Pos, body: f.Value, inner: s.Child()}
		for _, name := range splitNames(m[2]) {
			def.inner.declare(&Binding{Name: name, Role: Local, Pos: f.Key.Pos, isParameter: true})
		}
		def.arity = len(def.inner.order)
		defs = append(defs, def)
	}
	return defs
}

// Finish compiles the lets and defs that nothing has used, to report their errors too.
func (s *Scope) Finish() {
	for _, b := range s.order {
		s.c.compileBinding(b, b.Pos)
	}
}

func splitNames(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

var (
	identifier = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)
	celWords   = strings.Fields(`as break const continue else false for function if import in let loop namespace null
		package return true var void while`)
	// A def hides any other function of its name, so that a new built-in one breaks no bundle.
	celFunctions = strings.Fields("bool bytes double duration dyn fail has int matches size string timestamp type uint")
	engineWords  = []string{"self", "params", "operon", "sources", "steps", "it"}
)

// declare adds a name that the author chose.
func (s *Scope) declare(b *Binding) {
	isDef := b.Role == Def
	first := s.find(b.Name, isDef, b.Pos.File)
	isBuiltIn := (isDef && slices.Contains(celFunctions, b.Name)) || (first != nil && first.Pos.Line == 0)
	// A name that stays in its file or its library may be one that another file has made public.
	hides := first != nil && b.file != "" && first.file != b.file && first.Pos.File != b.Pos.File
	switch {
	case !identifier.MatchString(b.Name):
		s.c.Errors.Addf(b.Pos, "%q is no name that an expression can use; use letters, digits and _", b.Name)
	case slices.Contains(celWords, b.Name), !isDef && (typeNames[b.Name] || slices.Contains(engineWords, b.Name)):
		s.c.Errors.Addf(b.Pos, "%q is a reserved word; choose another name", b.Name)
	case isBuiltIn:
		s.c.Errors.Addf(b.Pos, "%q is built in; choose another name", b.Name)
	case first != nil && !hides:
		s.c.Errors.Addf(b.Pos, "%q is already defined at %s", b.Name, first.Pos)
	default:
		s.add(b)
		if isDef && s.c.env.isGlobal[b.Name] && !slices.Contains(s.c.hiding, b.Name) {
			s.c.hiding = append(s.c.hiding, b.Name)
		}
	}
}

func (s *Scope) add(b *Binding) {
	b.scope = s
	if b.Role == Let || b.Role == Local {
		b.slot = s.slots
		s.slots++
	}
	if b.Role == Local {
		s.locals = s.slots
	}
	s.names[b.key()] = b
	s.order = append(s.order, b)
}

// find returns the Binding of s itself that a name stands for in a file.
func (s *Scope) find(name string, function bool, file string) *Binding {
	if own := s.names[key{name: name, function: function, file: file}]; own != nil {
		return own
	}
	if inLibrary := s.names[key{name: name, function: function, file: folderOf(file)}]; inLibrary != nil {
		return inLibrary
	}
	return s.names[key{name: name, function: function}]
}

// lookup returns what a name stands for in a file, or nil.
func (s *Scope) lookup(name string, function bool, file string) *Binding {
	for ; s != nil; s = s.parent {
		if b := s.find(name, function, file); b != nil {
			return b
		}
	}
	return nil
}

// kept returns the bindings of a name that stay in their files.
func (s *Scope) kept(name string, function bool) (found []*Binding) {
	for ; s != nil; s = s.parent {
		for _, b := range s.order {
			if b.file != "" && b.key() == (key{name: name, function: function, file: b.file}) {
				found = append(found, b)
			}
		}
	}
	return found
}

func (s *Scope) visible(functions bool, file string) (names []string) {
	for ; s != nil; s = s.parent {
		for k := range s.names {
			if k.function == functions && (k.file == "" || k.file == file || k.file == folderOf(file)) {
				names = append(names, k.name)
			}
		}
	}
	return names
}

// Use is a name that a tree reads, with the first fields selected from it:
// steps.web.ready is {steps, web, ready}. A field that is computed is "".
type Use struct {
	Binding    *Binding
	Field, Sub string
}

// Uses is what a tree reads of the Host and of loops, through lets and defs too, with one
// place for each. Branches that constants rule out are not in it.
type Uses map[Use]syntax.Pos

// Add adds other to u.
func (u Uses) Add(other Uses) {
	for use, at := range other {
		if _, known := u[use]; !known {
			u[use] = at
		}
	}
}

// Host reports whether, and where, the Host's variable or function is read.
func (u Uses) Host(name string) (first syntax.Pos, found bool) {
	for use, at := range u {
		b := use.Binding
		if b.Name == name && (b.Role == HostVariable || b.Role == HostFunction) && (!found || at.String() < first.String()) {
			first = at
			found = true
		}
	}
	return first, found
}
