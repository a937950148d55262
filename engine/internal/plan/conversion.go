package plan

import (
	"errors"

	"github.com/operon-dev/operon/rules"
)

// Convert returns an object after the edits of one of a conversion's versions. It is only for reading.
func Convert(bundle *rules.Bundle, c *rules.Conversion, edits *rules.Tree, self map[string]any) (map[string]any, error) {
	// The loader has made sure that the edits read nothing of the world.
	e := New(bundle, nil, &c.Subject, self)
	defer e.Close()
	converted, err := edit(e.frame, edits, self)
	if err != nil {
		return nil, errors.New(e.Message(err)) // without the bundle's secrets
	}
	return converted, nil
}
