// Package input reads what commands are given: Kubernetes objects as kubectl
// takes them, and bundles with their parameters.
package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// Object is an object with the place where its document starts.
type Object = engine.Manifest

// Objects reads files, folders and, for "-", stdin. A path without any object is an error.
func Objects(stdin io.Reader, paths ...string) ([]Object, error) {
	var all []Object
	var errs []error
	for _, path := range paths {
		objects, err := readPath(stdin, path)
		if err == nil && len(objects) == 0 {
			err = fmt.Errorf("%s holds no objects", displayName(path))
		}
		all = append(all, objects...)
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func readPath(stdin io.Reader, path string) ([]Object, error) {
	if path == "-" && stdin != nil {
		data, err := io.ReadAll(stdin)
		if err != nil {
			return nil, fmt.Errorf("read standard input: %w", err)
		}
		return Parse(displayName(path), data)
	}
	files, err := filesAt(path)
	errs := []error{err}
	var all []Object
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err == nil {
			var objects []Object
			objects, err = Parse(file, data)
			all = append(all, objects...)
		}
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}

// filesAt returns path itself, or the manifests directly in it.
func filesAt(path string) (files []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, e := range entries {
		if !e.IsDir() && IsYAML(e.Name()) && !IsStory(e.Name()) {
			files = append(files, filepath.Join(path, e.Name()))
		}
	}
	return files, err
}

// IsYAML reports whether a file's name is that of YAML or JSON, and is neither hidden nor an editor's.
func IsYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) && !strings.ContainsAny(name[:1], ".#~")
}

// IsStory reports whether a file's name is that of a file of stories.
func IsStory(name string) bool {
	return IsYAML(name) && strings.EqualFold(filepath.Ext(strings.TrimSuffix(name, filepath.Ext(name))), ".story")
}

// Parse returns the objects in YAML or JSON, with lists opened. Values mean
// what they do to kubectl, for which yes and no are booleans.
func Parse(file string, data []byte) ([]Object, error) {
	text, err := rules.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", file, err)
	}
	p := parser{}
	for _, doc := range split(text) {
		p.document(rules.Pos{File: file, Line: doc.line}, doc.text)
	}
	return p.objects, p.errs.Err()
}

type document struct {
	text string
	line int
}

var separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)|^%(YAML|TAG) `)

// split cuts a stream into documents, each starting at its first line with content.
func split(text string) (docs []document) {
	var body strings.Builder
	var start, number int
	flush := func() {
		if body.Len() > 0 {
			docs = append(docs, document{body.String(), start})
		}
		body.Reset()
	}
	for line := range strings.Lines(text) {
		number++
		if separator.MatchString(line) {
			flush()
			line = line[len("---"):]
			if !strings.HasPrefix(strings.TrimSpace(line), "{") {
				continue
			}
		}
		if body.Len() == 0 {
			if content := strings.TrimSpace(line); content == "" || content[0] == '#' {
				continue
			}
			start = number
		}
		body.WriteString(line)
	}
	flush()
	return docs
}

type parser struct {
	objects []Object
	errs    rules.Errors
}

func (p *parser) document(at rules.Pos, text string) {
	values, err := jsonValues(text)
	if err != nil {
		// Strictly, or two objects that lack a --- between them would silently become the second.
		var data []byte
		if data, err = yaml.YAMLToJSONStrict([]byte(text)); err != nil {
			if p.explain(at, text) {
				return
			}
			data, err = yaml.YAMLToJSON([]byte(text)) // a key that overrides a merged one is no fault
		}
		if err == nil {
			values = []json.RawMessage{data}
		}
	}
	for _, raw := range values {
		var value any
		if err = utiljson.Unmarshal(raw, &value); err == nil {
			p.add(at, value, nil)
		}
	}
	if err != nil {
		p.errs.Addf(at, "the document that starts here is not valid: %w", err)
	}
}

// explain reports a document's faults at their places in the file, and whether it found any.
func (p *parser) explain(at rules.Pos, text string) bool {
	_, err := rules.Parse(at.File, []byte(strings.Repeat("\n", at.Line-1)+text))
	errs, _ := errors.AsType[rules.Errors](err)
	p.errs = append(p.errs, errs...)
	return len(errs) > 0
}

// jsonValues reads one JSON value or several in a row, as jq prints them.
func jsonValues(text string) (values []json.RawMessage, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return nil, err
		}
		values = append(values, raw)
	}
}

// add takes an object or a list. The items of a typed list, such as a PodList, have its type.
func (p *parser) add(at rules.Pos, value any, list *unstructured.Unstructured) {
	switch v := value.(type) {
	case nil:
	case []any:
		for _, item := range v {
			p.add(at, item, list)
		}
	case map[string]any:
		obj := &unstructured.Unstructured{Object: v}
		if list != nil && obj.GetKind() == "" {
			obj.SetAPIVersion(list.GetAPIVersion())
			obj.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
		}
		if items, isList := v["items"]; isList && strings.HasSuffix(obj.GetKind(), "List") {
			p.add(at, items, obj)
		} else if err := Check(obj); err != nil {
			p.errs.Addf(at, "%w", err)
		} else {
			p.objects = append(p.objects, Object{Unstructured: obj, Pos: at})
		}
	default:
		p.errs.Addf(at, "this is not a Kubernetes object; expected a map with apiVersion, kind and metadata")
	}
}

// Check says what an object lacks to be sent to a cluster.
func Check(obj *unstructured.Unstructured) error {
	if obj.GetAPIVersion() == "" || obj.GetKind() == "" {
		return errors.New("the object needs an apiVersion and a kind")
	}
	for _, key := range []string{"name", "namespace"} {
		if value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", key); value != nil {
			if _, isText := value.(string); !isText {
				return fmt.Errorf("the %s's metadata.%s is read as %v, which is not text; put it in quotes", obj.GetKind(), key, value)
			}
		}
	}
	if obj.GetName() == "" && obj.GetGenerateName() == "" {
		return fmt.Errorf("the %s needs metadata.name", obj.GetKind())
	}
	return nil
}
