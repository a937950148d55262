// Package monitoring checks the alerts and the dashboard of examples/install against the engine's metrics, and with promtool.
package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/test/internal/controlplane"
)

const examples = "../../examples/install/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A ruleFile is what Prometheus reads, and the spec of a PrometheusRule.
type ruleFile struct {
	Groups []ruleGroup `json:"groups"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func alerts(t *testing.T) ruleFile {
	t.Helper()
	text, err := os.ReadFile(examples + "alerts.yaml")
	must(t, err)
	spec, err := json.Marshal(controlplane.Decode(t, string(text))[1].Object["spec"])
	must(t, err)
	var file ruleFile
	must(t, yaml.UnmarshalStrict(spec, &file))
	return file
}

// dashboard returns each panel's query as a rule, with its legend for a summary.
func dashboard(t *testing.T) ruleFile {
	t.Helper()
	text, err := os.ReadFile(examples + "dashboard.json")
	must(t, err)
	var board struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	must(t, json.Unmarshal(text, &board))
	group := ruleGroup{Name: "dashboard"}
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			group.Rules = append(group.Rules, rule{
				Alert:       fmt.Sprint("Panel", len(group.Rules)),
				Expr:        strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"),
				Annotations: map[string]string{"summary": strings.ReplaceAll(target.LegendFormat, "{{", "{{ $labels.")},
			})
		}
	}
	return ruleFile{Groups: []ruleGroup{group}}
}

// catalog is a Registerer that keeps each metric's labels. Unlike a scrape, it knows the metrics that have no series yet.
type catalog map[string][]string

var description = regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*)\}\}`)

func (c catalog) Register(collector prometheus.Collector) error {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		collector.Describe(descriptions)
	}()
	for d := range descriptions {
		parts := description.FindStringSubmatch(d.String())
		c[parts[1]] = strings.Split(parts[2], ",")
	}
	return nil
}

func (c catalog) MustRegister(all ...prometheus.Collector) {
	for _, collector := range all {
		_ = c.Register(collector) // it cannot fail
	}
}

func (catalog) Unregister(prometheus.Collector) bool { return false }

func served(t *testing.T) catalog {
	t.Helper()
	metrics := catalog{}
	metrics.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// An engine makes no request until it runs.
	_, err := engine.New(&rest.Config{Host: "https://127.0.0.1:1"}, engine.Options{Metrics: metrics})
	must(t, err)
	return metrics
}

var (
	metricName      = regexp.MustCompile(`\b(operon|process)_\w+`)
	histogramSuffix = regexp.MustCompile(`_(bucket|count|sum)$`)
	// labelUse finds labels in a grouping, in a matcher and in a summary.
	labelUse = regexp.MustCompile(`(?:by|on) \(([\w, ]+)\)|(\w+)(?:=~?|!=)"|\$labels\.(\w+)`)
	word     = regexp.MustCompile(`\w+`)
)

// unknown returns the metrics that a rule reads and that are not served, and the labels that it uses and those metrics lack.
func (c catalog) unknown(r rule) (names []string) {
	// Prometheus adds the first two.
	known := sets.New("job", "pod", "le")
	for _, name := range metricName.FindAllString(r.Expr, -1) {
		labels, found := c[histogramSuffix.ReplaceAllString(name, "")]
		if !found {
			names = append(names, name)
		}
		known.Insert(labels...)
	}
	for _, use := range labelUse.FindAllStringSubmatch(r.Expr+"\n"+r.Annotations["summary"], -1) {
		for _, label := range word.FindAllString(strings.Join(use[1:], " "), -1) {
			if !known.Has(label) {
				names = append(names, label)
			}
		}
	}
	return names
}

func TestQueriesUseOnlyMetricsAndLabelsThatAreServed(t *testing.T) {
	metrics := served(t)
	for name, file := range map[string]ruleFile{"alerts.yaml": alerts(t), "dashboard.json": dashboard(t)} {
		if len(file.Groups[0].Rules) == 0 {
			t.Errorf("%s has no query", name)
		}
		for _, r := range file.Groups[0].Rules {
			if unknown := metrics.unknown(r); len(unknown) > 0 {
				t.Errorf("%s: operon does not serve %q, in %s", name, unknown, r.Expr)
			}
		}
	}

	wrong := rule{Expr: `sum by (queue) (operon_leader{state="a"} + operon_laeder)`, Annotations: map[string]string{"summary": "{{ $labels.sink }}"}}
	if got, want := strings.Join(metrics.unknown(wrong), " "), "operon_laeder queue state sink"; got != want {
		t.Errorf("in a wrong query the check finds %q, want %q", got, want)
	}
}

// promtool runs in a folder that holds the file as rules.yaml, and the tests of the alerts.
func promtool(t *testing.T, file ruleFile, args ...string) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata")))
	text, err := yaml.Marshal(file)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), text, 0o644))
	cmd := exec.CommandContext(t.Context(), controlplane.Program(t, "promtool"), args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("promtool %q: %v\n%s", args, err, out)
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	promtool(t, dashboard(t), "check", "rules", "rules.yaml")
}

func TestAlertsFireWhenAPersonIsNeeded(t *testing.T) {
	promtool(t, alerts(t), "test", "rules", "alerts.test.yaml")
}
