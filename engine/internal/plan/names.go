package plan

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Named returns the objects that an apply step names. Where its templates fail, they may have no more than their names.
func (i Item) Named() ([]map[string]any, error) {
	if i.Err != nil {
		return nil, i.Err
	}
	templates, err := i.Templates(nil)
	if err == nil {
		return templates, nil
	}
	named, namesErr := mapsOf(i.frame, i.step.Names())
	isNameless := func(o map[string]any) bool { return object.Text(o, "metadata", "name") == "" }
	if namesErr != nil || slices.ContainsFunc(named, isNameless) {
		return nil, err
	}
	return named, nil
}
