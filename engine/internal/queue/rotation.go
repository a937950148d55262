package queue

// source is something that tasks wait in.
type source interface {
	empty() bool
	// next takes a task out. The source is not empty.
	next() Task
}

// line gives its tasks in the order in which they came.
type line []Task

func (l *line) empty() bool { return len(*l) == 0 }

func (l *line) next() Task {
	t := (*l)[0]
	(*l)[0] = nil
	*l = (*l)[1:]
	return t
}

// rotation gives a task of each of its members in turn. The zero value is empty.
type rotation[S source] struct {
	members map[string]S
	order   []string
}

// member returns the member of a name, making it if need be. The caller adds a task to it.
func (r *rotation[S]) member(name string, create func() S) S {
	member, known := r.members[name]
	if !known {
		if r.members == nil {
			r.members = map[string]S{}
		}
		member = create()
		r.members[name] = member
		r.order = append(r.order, name)
	}
	return member
}

func (r *rotation[S]) empty() bool { return len(r.order) == 0 }

func (r *rotation[S]) next() Task {
	name := r.order[0]
	r.order = r.order[1:]
	member := r.members[name]
	t := member.next()
	if member.empty() {
		delete(r.members, name)
	} else {
		r.order = append(r.order, name)
	}
	return t
}
