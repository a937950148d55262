package template

import (
	"regexp"
	"slices"
	"strings"

	"github.com/operon-dev/operon/rules/internal/syntax"
)

// Compiler compiles the trees of one bundle.
type Compiler struct {
	Errors *syntax.Errors
	// Mentions holds every use of a name, in dead branches too.
	Mentions Uses

	env      *Environment
	programs map[string]*program
	uses     Uses        // of the tree being compiled
	trial    *run        // evaluates constants
	hiding   []string    // the built-in functions whose name some def has
	late     *syntax.Pos // where a tree of CompileLate counts as standing
}

// NewScope returns the outermost scope of a new Compiler, which reports to errs.
func NewScope(env *Environment, errs *syntax.Errors) (*Compiler, *Scope) {
	c := &Compiler{Errors: errs, env: env, Mentions: Uses{}, programs: map[string]*program{}, uses: Uses{}, trial: newRun(nil)}
	return c, (&Scope{c: c}).Child()
}

// Compile compiles a tree. It returns nil for a nil node.
func (s *Scope) Compile(n *syntax.Node) *Tree {
	if n == nil {
		return nil
	}
	return s.tree(n.Pos, func() node { return s.c.compile(n, s, position{}) })
}

// CompileEdits compiles one edit or a list of them, for Tree.Edit.
func (s *Scope) CompileEdits(n *syntax.Node) *Tree {
	if n == nil {
		return nil
	}
	return s.tree(n.Pos, func() node { return s.c.edits(&pipe{place: place{n.Pos}}, []*syntax.Node{n}, s) })
}

func (s *Scope) tree(at syntax.Pos, compile func() node) *Tree {
	t := &Tree{Pos: at, uses: Uses{}, scope: s}
	outer := s.c.uses
	s.c.uses = t.uses
	t.root = compile()
	s.c.uses = outer
	return t
}

// compileBinding compiles a let or a def on its first use, and reports a cycle.
func (c *Compiler) compileBinding(b *Binding, usedAt syntax.Pos) bool {
	if b.compiling {
		c.Errors.Addf(usedAt, "%q is defined in terms of itself (see %s)", b.Name, b.Pos)
		return false
	}
	if b.body == nil || b.tree != nil {
		return true
	}
	scope := b.scope
	if b.Role == Def {
		scope = b.inner
	}
	b.compiling = true
	b.tree = scope.Compile(b.body)
	b.tree.optional = !b.given && mayBeAbsent(b.tree.root)
	b.compiling = false
	if b.isMemo {
		c.checkMemo(b)
	}
	if b.Role == Let {
		b.value, _ = scope.try(b.tree)
	}
	return true
}

// position is where a node stands, which decides the forms that it may have.
type position struct {
	item bool // in a list
	edit bool // in a pipe
}

func (c *Compiler) compile(n *syntax.Node, s *Scope, at position) node {
	switch n.Kind {
	case syntax.List:
		return c.list(n, s, position{item: true, edit: at.edit})
	case syntax.Map:
		return c.heads(c.readForms(n), s, at)
	}
	return c.scalar(n, s)
}

func (c *Compiler) list(n *syntax.Node, s *Scope, at position) *list {
	l := &list{place: place{n.Pos}}
	for _, item := range n.Items {
		l.items = append(l.items, c.compile(item, s, at))
	}
	return l
}

// forms is a YAML map, split into its $-forms and its plain keys.
type forms struct {
	place
	form  map[string]*syntax.Node
	plain []syntax.Field
}

var (
	formKey   = regexp.MustCompile(`^\$[a-zA-Z]+$`)
	bodyForms = []string{"$do", "$then", "$first", "$splice", "$merge", "$pipe", "$patch"}
	allForms  = append([]string{"$for", "$given", "$let", "$if", "$else", "$as"}, bodyForms...)
)

func (c *Compiler) readForms(n *syntax.Node) forms {
	m := forms{place: place{n.Pos}, form: map[string]*syntax.Node{}}
	for _, f := range n.Fields {
		switch name := f.Name(); {
		case slices.Contains(allForms, name):
			m.form[name] = f.Value
		case formKey.MatchString(name):
			c.Errors.Addf(f.Key.Pos, "unknown form %s (write $%[1]s for a literal key)%s", name, syntax.Suggest(name, allForms))
		default:
			m.plain = append(m.plain, f)
		}
	}
	for _, pair := range [][2]string{{"$then", "$if"}, {"$else", "$then"}, {"$as", "$pipe"}} {
		if m.form[pair[0]] != nil && m.form[pair[1]] == nil {
			c.Errors.Addf(m.form[pair[0]].Pos, "%s needs %s beside it", pair[0], pair[1])
		}
	}
	return m
}

// heads compiles $for, $given, $let and $if, in that order, around the body.
func (c *Compiler) heads(m forms, s *Scope, at position) node {
	take := func(form string) *syntax.Node {
		n := m.form[form]
		delete(m.form, form)
		return n
	}
	if n := take("$for"); n != nil {
		loop := c.loop(n, s)
		return &repeat{m.place, loop, c.heads(m, loop.Scope, at)}
	}
	if n := take("$given"); n != nil {
		return c.given(s.lets(n), m, s, at)
	}
	if n := take("$let"); n != nil {
		inner := s.Child()
		inner.Let(n)
		defer inner.Finish()
		return &local{m.place, inner, c.heads(m, inner, at)}
	}
	n := take("$if")
	if n == nil {
		return c.body(m, s, at)
	}
	choice := &choice{place: m.place, condition: c.condition(n, s)}
	holds, decided := s.decide(choice.condition)
	choice.thenDead = decided && !holds
	choice.elseDead = decided && holds
	choice.then = c.branch(choice.thenDead, func() node { return c.body(m, s, at) })
	if otherwise := m.form["$else"]; otherwise != nil {
		choice.otherwise = c.branch(choice.elseDead, func() node { return c.compile(otherwise, s, at) })
	}
	return choice
}

// given compiles each name of a $given as a $let, around an $if that asks whether it has a value.
func (c *Compiler) given(names []*Binding, m forms, s *Scope, at position) node {
	if len(names) == 0 {
		return c.heads(m, s, at)
	}
	b := names[0]
	b.given = true
	b.Used = true
	// It is compiled before it is declared, so that it can hide the optional whose value it names.
	b.scope = s
	c.compileBinding(b, b.Pos)
	c.uses.Add(b.tree.uses)
	inner := s.Child()
	inner.declare(b)
	body := &choice{place: m.place, condition: &presence{place{b.Pos}, b}, then: c.given(names[1:], m, inner, at)}
	return &local{m.place, inner, body}
}

func (c *Compiler) condition(n *syntax.Node, s *Scope) node {
	condition := c.compile(n, s, position{})
	switch condition := condition.(type) {
	case *literal:
		if _, ok := condition.value.(bool); !ok {
			c.Errors.Addf(n.Pos, "a condition must be true, false or an expression in ${…}")
		}
	case *text:
		c.Errors.Addf(n.Pos, "this condition is a text; put all of it inside one ${…}")
	}
	return condition
}

// CompileCondition compiles a tree for Tree.Holds. It returns nil for a nil node.
func (s *Scope) CompileCondition(n *syntax.Node) *Tree {
	if n == nil {
		return nil
	}
	return s.tree(n.Pos, func() node { return s.c.condition(n, s) })
}

// branch compiles a branch. What a dead one reads does not count as used.
func (c *Compiler) branch(dead bool, compile func() node) node {
	if dead {
		defer func(live Uses) { c.uses = live }(c.uses)
		c.uses = Uses{}
	}
	return compile()
}

func (c *Compiler) body(m forms, s *Scope, at position) node {
	present := slices.DeleteFunc(slices.Clone(bodyForms), func(form string) bool { return m.form[form] == nil })
	if len(present) == 0 {
		return c.object(m, s)
	}
	form := present[0]
	n := m.form[form]
	if len(present) > 1 {
		c.Errors.Addf(m.form[present[1]].Pos, "%s cannot stand beside %s; nest one in the other", present[1], form)
	} else if len(m.plain) > 0 && form != "$merge" {
		c.Errors.Addf(m.plain[0].Key.Pos, "the key %q cannot stand beside %s; move it inside, or join the two with $merge", m.plain[0].Name(), form)
	}
	switch form {
	case "$first":
		return &first{m.place, c.list(c.wantList(n, form), s, at).items}
	case "$splice":
		if !at.item || at.edit {
			c.Errors.Addf(n.Pos, "$splice must be an item of a list of values; put a dash before it")
		}
		return &splice{m.place, c.compile(n, s, position{})}
	case "$merge":
		return c.merge(m, n, s)
	case "$pipe":
		return c.pipe(m, c.wantList(n, form), s)
	case "$patch":
		if !at.edit {
			c.Errors.Addf(n.Pos, "$patch must be an edit, in $pipe, with or mutate; write $$patch for a literal key")
		}
		return &patch{m.place, c.compile(n, s, position{})}
	}
	return c.compile(n, s, at)
}

func (c *Compiler) object(m forms, s *Scope) *object {
	o := &object{place: m.place}
	for _, f := range m.plain {
		key := c.scalar(f.Key, s)
		if name := f.Name(); strings.HasPrefix(name, "$") && formKey.MatchString(name[1:]) {
			key = &literal{place{f.Key.Pos}, name[1:]}
		}
		o.entries = append(o.entries, entry{key, c.compile(f.Value, s, position{})})
	}
	return o
}

func (c *Compiler) merge(m forms, n *syntax.Node, s *Scope) node {
	if n.Kind != syntax.List && len(m.plain) > 0 {
		n = &syntax.Node{Kind: syntax.List, Pos: n.Pos, Items: []*syntax.Node{n}}
	}
	layers := c.list(c.wantList(n, "$merge"), s, position{item: true})
	if len(m.plain) > 0 {
		layers.items = append(layers.items, c.object(m, s))
	}
	return &merge{m.place, layers}
}

func (c *Compiler) pipe(m forms, n *syntax.Node, s *Scope) node {
	if len(n.Items) == 0 {
		c.Errors.Addf(n.Pos, "$pipe needs a value to start from")
		return &invalid{m.place}
	}
	p := &pipe{place: m.place, typeName: m.form["$as"].Text(), start: c.compile(n.Items[0], s, position{})}
	if as := m.form["$as"]; as != nil {
		if err := checkTypeName(p.typeName); err != nil {
			c.Errors.Addf(as.Pos, "$as: %w", err)
		}
	}
	return c.edits(p, n.Items[1:], s)
}

func (c *Compiler) edits(p *pipe, edits []*syntax.Node, s *Scope) node {
	p.scope = s.Child()
	p.scope.add(&Binding{Name: "it", Role: Local, over: p.start})
	p.edits = c.list(&syntax.Node{Pos: p.at, Items: edits}, p.scope, position{item: true, edit: true})
	return p
}

func (c *Compiler) wantList(n *syntax.Node, form string) *syntax.Node {
	if n.Kind != syntax.List {
		c.Errors.Addf(n.Pos, "%s takes a YAML list", form)
		return &syntax.Node{Kind: syntax.List, Pos: n.Pos, Items: []*syntax.Node{n}}
	}
	return n
}

func (c *Compiler) fields(n *syntax.Node, what string) []syntax.Field {
	if n.IsNull() {
		return nil
	}
	if n.Kind != syntax.Map {
		c.Errors.Addf(n.Pos, "expected a map of %s", what)
	}
	return n.Fields
}
