package rules

import "github.com/operon-dev/operon/rules/internal/syntax"

// Node is a YAML value that knows its place, with aliases and merge keys resolved.
type Node = syntax.Node

// Field is an entry of a map Node.
type Field = syntax.Field

// The values of a Node's Kind.
const (
	ScalarNode = syntax.Scalar
	MapNode    = syntax.Map
	ListNode   = syntax.List
)

// Parse returns the documents of a file, read as a bundle's files are. Its error is an Errors.
func Parse(file string, data []byte) ([]*Node, error) {
	var errs Errors
	docs := (&syntax.Parser{Errors: &errs}).Parse(file, data)
	return docs, errs.Err()
}

// Suggest ends a message about an unknown name: with the nearest known one,
// or else with all of them if they are few.
func Suggest(name string, known []string) string { return syntax.Suggest(name, known) }

// Decode returns the text of a YAML or JSON file as people save it, ready for
// a YAML parser. Its error completes the words "the file is".
func Decode(data []byte) (string, error) { return syntax.Decode(data) }
