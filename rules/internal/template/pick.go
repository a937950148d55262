package template

// Keys selects entries of a map. Beneath a key whose value is nil, it selects everything.
type Keys map[string]Keys

// Pick returns a tree that gives the same maps with only some keys, and so cannot fail for the others.
// That holds where the maps are written out: one that an expression gives comes whole.
func Pick(t *Tree, keys Keys) *Tree {
	picked := *t
	picked.root = pick(t.root, keys)
	return &picked
}

func pick(n node, keys Keys) node {
	if keys == nil {
		return n
	}
	switch n := n.(type) {
	case *object:
		return &object{place: n.place, entries: pickEntries(n.entries, keys)}
	case *list:
		return &list{place: n.place, items: pickEach(n.items, keys)}
	case *first:
		return &first{place: n.place, cases: pickEach(n.cases, keys)}
	case *merge:
		return &merge{place: n.place, layers: &list{place: n.layers.place, items: pickEach(n.layers.items, keys)}}
	case *local:
		return &local{place: n.place, scope: n.scope, body: pick(n.body, keys)}
	case *repeat:
		return &repeat{place: n.place, loop: n.loop, body: pick(n.body, keys)}
	case *choice:
		picked := *n
		picked.then = pick(n.then, keys)
		picked.otherwise = pick(n.otherwise, keys)
		return &picked
	}
	return n
}

func pickEach(nodes []node, keys Keys) (picked []node) {
	for _, n := range nodes {
		picked = append(picked, pick(n, keys))
	}
	return picked
}

func pickEntries(entries []entry, keys Keys) (picked []entry) {
	for _, e := range entries {
		key, isLiteral := e.key.(*literal)
		if !isLiteral {
			picked = append(picked, e)
			continue
		}
		name, _ := key.value.(string)
		if inner, isPicked := keys[name]; isPicked {
			picked = append(picked, entry{key: e.key, value: pick(e.value, inner)})
		}
	}
	return picked
}
