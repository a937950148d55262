package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

// DefaultNamespace is operon's own namespace unless it is told otherwise.
const DefaultNamespace = "operon-system"

// Options are what a bundle is loaded with.
type Options struct {
	Params Params
	// Bundles names the bundles that run together; see Names. Parameters under
	// one of these names are never taken for a misspelling of another.
	Bundles []string
	// Bases are the bundles that Lint checks overlays against.
	Bases []*Bundle
	// Functions declares more CEL functions, as cel.Function does. They must be
	// pure, since a call with constant arguments is made once, at load.
	Functions []cel.EnvOption
	// The fields of the variable operon.
	Namespace, Server, CACert  string
	Version, Commit, BuildDate string
}

// maxRows is the most documents or sources that one table may give.
const maxRows = 1000

// loader compiles one bundle. It goes on after an error, to report them all.
type loader struct {
	options Options
	errs    Errors
	bundle  *Bundle
	names   map[string]Pos // of rules, admissions, sinks and sources, each behind its kind
	// uses is what the trees compiled so far read, less those that the parameters rule out.
	uses template.Uses
	// The documents that the parameters switch off, for lint.
	offRules       []*Rule
	offAdmissions  []*Admission
	offConversions []*Conversion
	offEndpoints   []*Endpoint
	offOverlays    []*Overlay
	// validatedFields are for lint too, which compiles their rules.
	validatedFields []validatedField
}

// Load checks and compiles a bundle. An error in its files or parameters is an Errors.
func (f Folder) Load(options Options) (*Bundle, error) {
	if f.Err != nil {
		return nil, f.Err
	}
	return f.load(options).finish()
}

// finish returns the bundle with its revision, or else the errors.
func (l *loader) finish() (*Bundle, error) {
	l.concealSecrets()
	if err := l.errs.Err(); err != nil {
		return nil, err
	}
	params, err := json.Marshal(l.bundle.Params)
	l.bundle.Revision = fmt.Sprintf("%.6x", sha256.Sum256(append(params, l.bundle.Folder.Hash()...)))
	return l.bundle, err
}

// load compiles as much as it can.
func (f Folder) load(options Options) *loader {
	l := &loader{options: options, bundle: &Bundle{Folder: f}, names: map[string]Pos{}, uses: template.Uses{}}
	env, err := template.NewEnvironment(options.Functions)
	if err != nil {
		l.errs.Addf(Pos{File: f.Path}, "declare the program's CEL functions: %w", err)
		return l
	}
	compiler, scope := template.NewScope(env, &l.errs)
	l.bundle.scope = scope
	l.bundle.mentions = compiler.Mentions

	docs := l.parse(f)
	if len(docs["Bundle"]) != 1 {
		l.countBundles(docs["Bundle"])
		return l
	}
	imports := l.imports(docs["Bundle"][0])
	if len(l.errs) > 0 {
		// What could not be read would show up as a flood of unknown names.
		return l
	}
	l.header(docs["Bundle"][0], docs["Library"], imports)
	for _, doc := range docs["Sink"] {
		l.table(doc, l.sink)
	}
	for _, doc := range docs["Rule"] {
		l.table(doc, l.rule)
	}
	for _, doc := range docs["Admission"] {
		l.table(doc, l.admission)
	}
	for _, doc := range docs["Overlay"] {
		l.table(doc, l.overlay)
	}
	for _, doc := range docs["Endpoint"] {
		l.table(doc, l.endpoint)
	}
	for _, doc := range docs["CustomResourceDefinition"] {
		l.bundle.CRDs = append(l.bundle.CRDs, doc.Data().(map[string]any))
	}
	for _, doc := range docs["API"] {
		l.api(doc)
	}
	for _, doc := range docs["Conversion"] {
		l.table(doc, l.conversion)
	}
	scope.Finish()
	l.checkConstantFields()
	l.markReadSources()
	return l
}

var documentKinds = []string{"Bundle", "Library", "Rule", "Admission", "Conversion", "Endpoint", "Overlay", "Sink", "API", "CustomResourceDefinition"}

// parse returns the folder's own documents by kind.
func (l *loader) parse(f Folder) map[string][]*syntax.Node {
	docs := map[string][]*syntax.Node{}
	parser := syntax.Parser{Errors: &l.errs}
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		if !strings.HasPrefix(name, packedPrefix) {
			l.sortByKind(l.parseFile(&parser, filepath.Join(f.Path, name), f.Files[name]), docs)
		}
	}
	return docs
}

// sortByKind adds the documents in queue to docs.
func (l *loader) sortByKind(queue []*syntax.Node, docs map[string][]*syntax.Node) {
	for ; len(queue) > 0; queue = queue[1:] {
		doc := queue[0]
		kind := doc.Get("kind")
		version := doc.Get("apiVersion")
		switch {
		case doc.Kind == syntax.List:
			queue = append(queue, doc.Items...)
		case kind.Text() == "List" && doc.Get("items") != nil:
			queue = append(queue, doc.Get("items").Items...)
		case kind == nil:
			l.errs.Addf(doc.Pos, "the document needs a kind%s", syntax.Suggest("", documentKinds))
		case !slices.Contains(documentKinds, kind.Text()):
			l.errs.Addf(kind.Pos, "a bundle cannot hold a %q%s", kind.Text(), syntax.Suggest(kind.Text(), documentKinds))
		case version != nil && version.Text() != APIVersion && kind.Text() != "CustomResourceDefinition":
			l.errs.Addf(version.Pos, "this operon reads %s, not %q", APIVersion, version.Text())
		default:
			docs[kind.Text()] = append(docs[kind.Text()], doc)
		}
	}
}

// parseFile refuses a file that holds no document. A failed export or copy
// leaves one, whose rules must not count as removed. A file whose documents
// are commented out was meant so.
func (l *loader) parseFile(parser *syntax.Parser, name string, data []byte) []*syntax.Node {
	errorsBefore := len(l.errs)
	docs := parser.Parse(name, data)
	if len(docs) > 0 || len(l.errs) > errorsBefore || parser.OverLimit() {
		return docs
	}
	text, _ := syntax.Decode(data) // Parse has reported any error
	if !ruleDocument.MatchString(text) {
		l.errs.Addf(Pos{File: name}, "the file is empty, or has only comments; remove it, or write kind: Library in it")
	}
	return nil
}

func (l *loader) countBundles(docs []*syntax.Node) {
	if len(docs) > 1 {
		l.errs.Addf(docs[1].Pos, "the folder already has a Bundle at %s; make this one a Library, or give it a folder of its own", docs[0].Pos)
	} else if len(l.errs) == 0 {
		l.errs.Addf(Pos{File: l.bundle.Folder.Path}, "no document has kind: Bundle; add one with the bundle's name")
	}
}

func documentKeys(keys ...string) []string {
	return append(keys, "apiVersion", "kind", "description")
}

var (
	bundleName   = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$`)
	documentName = regexp.MustCompile(`^[a-z0-9]([-_a-z0-9]{0,61}[a-z0-9])?$`)
)

// header reads the Bundle and the Libraries, which share one scope.
func (l *loader) header(doc *syntax.Node, libraries []*syntax.Node, imports []imported) {
	b := l.bundle
	scope := l.bundle.scope
	d := l.section(doc, "a Bundle", documentKeys("name", "params", "imports", "when", "rollout", "sources", "let", "defs", "memos", "public")...)
	b.Name = d.Get("name").Text()
	b.Description = d.Get("description").Text()
	if !bundleName.MatchString(b.Name) {
		d.errorf("name", "a Bundle needs a name of at most 40 lower-case letters, digits and dashes")
	}
	b.Params = l.params(d.Get("params"))
	scope.Constant("params", b.Params)
	scope.Constant("operon", l.operon())
	scope.Host("self", "sources")
	for name, arity := range map[string]int{"now": 0, "reached": 1, "owners": 2, "kubernetesVersion": 0, "random": 1, "keyPair": 0} {
		scope.HostFunction(name, arity)
	}

	for _, library := range imports {
		scope.Import(library.dir, library.listed())
		libraries = append(libraries, library.documents...)
	}
	parts := []section{d}
	for _, library := range libraries {
		parts = append(parts, l.section(library, "a Library", documentKeys("sources", "let", "defs", "memos", "public")...))
	}
	var sources []syntax.Field
	for _, part := range parts {
		for _, f := range l.mapping(part.Get("sources"), "sources").Fields {
			sources = append(sources, f)
			if f.Value.Get("$for") == nil {
				scope.Source(f.Key)
			}
		}
		scope.Library(part.Get("let"), part.Get("defs"), part.Get("memos"), part.Get("public"))
	}
	for _, library := range imports {
		l.checkImportedNames(library)
	}
	for _, f := range sources {
		l.table(f.Value, func(n *syntax.Node, scope *template.Scope) { l.source(f.Key, n, scope) })
	}
	b.When = d.setting("when", d.condition("when"))
	b.Rollout = l.rollout(d)
}

func (l *loader) operon() map[string]any {
	o := l.options
	return map[string]any{
		"namespace": cmp.Or(o.Namespace, DefaultNamespace), "server": o.Server, "caCert": o.CACert,
		"version": o.Version, "commit": o.Commit, "buildDate": o.BuildDate,
	}
}

// table reads a document once, or once for each round of its $for.
func (l *loader) table(doc *syntax.Node, read func(*syntax.Node, *template.Scope)) {
	loop := l.bundle.scope.CompileLoop(doc.Get("$for"))
	if loop == nil {
		read(doc, l.bundle.scope)
		return
	}
	rows, err := loop.Unroll(maxRows)
	l.report(doc.Pos, err)
	for _, row := range rows {
		read(doc, row)
	}
}

// name reads a document's name, which must be the only one of its kind.
func (l *loader) name(d section) string {
	name := d.text("name")
	if !documentName.MatchString(name) {
		d.errorf("name", "%s needs a name of at most 63 lower-case letters, digits, - and _", d.what)
	}
	l.claimName(d, name)
	return name
}

func (l *loader) claimName(d section, name string) {
	if first, taken := l.names[d.what+name]; taken && name != "" {
		d.errorf("name", "%s named %q is already at %s", d.what, name, first)
	}
	l.names[d.what+name] = d.Pos
}

func (l *loader) record(t *Tree) *Tree {
	if t != nil {
		l.uses.Add(template.UsesOf(t))
	}
	return t
}

// reading runs compile and returns what its trees read. That counts for the
// bundle only if compile reports that the parameters allow them to run.
func (l *loader) reading(compile func() (live bool)) template.Uses {
	outer := l.uses
	inner := template.Uses{}
	l.uses = inner
	if compile() {
		outer.Add(inner)
	}
	l.uses = outer
	return inner
}

// checkConstantFields finds params.x and operon.x that do not exist, also where they are never evaluated.
func (l *loader) checkConstantFields() {
	known := map[string][]string{
		"params": slices.Collect(maps.Keys(l.bundle.Params)),
		"operon": slices.Collect(maps.Keys(l.operon())),
	}
	for _, s := range l.bundle.Sources {
		known["sources"] = append(known["sources"], s.Name)
	}
	for use, at := range l.bundle.mentions {
		name := use.Binding.Name
		isChecked := name == "params" || name == "operon" || name == "sources"
		if !isChecked || use.Field == "" || slices.Contains(known[name], use.Field) {
			continue
		}
		l.errs.Addf(at, "%s has no %q%s", name, use.Field, syntax.Suggest(use.Field, known[name]))
	}
}

// forbidRandom reports randomness where it would give other bytes in each pass.
func (l *loader) forbidRandom(uses template.Uses) {
	for _, function := range []string{"random", "keyPair"} {
		if at, found := uses.Host(function); found {
			l.errs.Addf(at, "%s() is only for steps with update: never, and for an Admission whose operations are [create]", function)
		}
	}
}
