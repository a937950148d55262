package template

import (
	"reflect"
	"testing"
)

// Constants are found by evaluating with no object at hand, which attempt must not take for a failure.
func TestAttemptSeesTheObject(t *testing.T) {
	const doc = `
defs: {nameOf(o): "${o.name}"}
tree: ["${attempt(self.name)}", "${attempt(nameOf(self))}", "${attempt(self.nope).orValue('none')}"]`
	got, err := render(t, doc)
	if want := []any{"web", "web", "none"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
