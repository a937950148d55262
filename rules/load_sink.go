package rules

import (
	"slices"

	"github.com/operon-dev/operon/rules/internal/syntax"
	"github.com/operon-dev/operon/rules/internal/template"
)

var sinkSettings = []string{"file", "url", "headers", "gzip", "timeout", "batchSize", "flushAfter", "buffer", "senders"}

func (l *loader) sink(doc *syntax.Node, scope *template.Scope) {
	keys := slices.Concat(sinkSettings, []string{"$for", "name", "when", "body", "optIn", "retry", "snapshotStream"})
	d := l.section(doc, "a Sink", documentKeys(keys...)...).in(scope)
	s := &Sink{
		Name:     l.name(d),
		Pos:      d.Pos,
		Settings: map[string]*Tree{},
		OptIn:    d.flag("optIn"),
		Once:     d.has("retry") && !d.flag("retry"),
	}
	if d.has("file") == d.has("url") {
		d.errorf("url", "a Sink needs either file or url")
	} else if d.has("file") {
		d.forbid("is only for a Sink with url", "headers", "gzip", "timeout", "senders", "body", "snapshotStream")
	}
	l.forbidRandom(l.reading(func() bool {
		s.When = d.setting("when", d.condition("when"))
		for _, key := range sinkSettings {
			if d.has(key) {
				s.Settings[key] = d.setting(key, d.tree(key))
			}
		}
		d.duration("timeout", s.Settings["timeout"])
		d.duration("flushAfter", s.Settings["flushAfter"])
		s.Body = d.deliveryTree("body", "records")
		if d.has("snapshotStream") {
			s.Stream = d.sub("snapshotStream", "url", "message", "missing").snapshotStream()
		}
		return !template.Never(s.When)
	}))
	l.bundle.Sinks = append(l.bundle.Sinks, s)
}

func (s section) snapshotStream() *SnapshotStream {
	s.need("url")
	return &SnapshotStream{
		URL:     s.setting("url", s.tree("url")),
		Message: s.deliveryTree("message", "record"),
		Missing: s.deliveryTree("missing", "reply"),
	}
}

// deliveryTree compiles a tree that is worked out during delivery, long after any pass, from one variable and constants.
func (s section) deliveryTree(key, variable string) *Tree {
	t := s.setting(key, s.in(s.scope.Child().Host(variable)).tree(key))
	if t == nil {
		return nil
	}
	for use, at := range template.UsesOf(t) {
		if len(s.l.sourcesOf(use.Binding, use.Field)) > 0 {
			s.l.errs.Addf(at, "a Sink's %s reads only %s and constants; put this into the record", key, variable)
		}
	}
	return t
}
