package watch

import "k8s.io/apimachinery/pkg/labels"

// subscriber is a reader with the text of the selector that it read through.
type subscriber struct {
	reader   *Reader
	selector string
}

// subscribers are those who read one value of an index. Most values have one, which then costs no map.
type subscribers struct {
	first    subscriber
	selector labels.Selector
	others   map[subscriber]labels.Selector
}

func (s subscribers) with(next subscriber, selector labels.Selector) subscribers {
	if s.first.reader == nil {
		s.first = next
		s.selector = selector
		return s
	}
	if s.others == nil {
		s.others = map[subscriber]labels.Selector{}
	}
	s.others[next] = selector
	return s
}

func (s subscribers) without(gone subscriber) subscribers {
	delete(s.others, gone)
	if s.first == gone {
		s.first = subscriber{}
		s.selector = nil
	}
	return s
}

func (s subscribers) empty() bool { return s.first.reader == nil && len(s.others) == 0 }

func (s subscribers) all(yield func(subscriber, labels.Selector) bool) {
	if s.first.reader != nil && !yield(s.first, s.selector) {
		return
	}
	for other, selector := range s.others {
		if !yield(other, selector) {
			return
		}
	}
}
