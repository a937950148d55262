package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// sumsRule adds up the ConfigMaps of teams twice, with memos and with defs. Each App writes one of those ConfigMaps itself.
const sumsRule = `
  plainSum(team): ${configMaps.where('metadata.annotations.example.com/teams', team, ',').map(c, int(c.data.n)).sum()}
  plainTotal(teams): ${teams.map(team, plainSum(team)).sum() + configMaps.list({'extra':'yes'}).size()}
memos:
  keptSum(team): ${configMaps.where('metadata.annotations.example.com/teams', team, ',').map(c, int(c.data.n)).sum()}
  keptTotal(teams): ${teams.map(team, keptSum(team)).sum() + configMaps.list({'extra':'yes'}).size()}
` + appRule + `
serial: true
steps:
  - name: own
    when: ${keptTotal(self.spec.reads) >= 0}
    apply:
      $merge: "${configMap(name, {'n': self.spec.n})}"
      metadata: {annotations: {example.com/teams: "${self.spec.writes}"}}
status:
  kept: ${keptTotal(self.spec.reads)}
  plain: ${plainTotal(self.spec.reads)}
`

func TestMemoGivesWhatItsDefGives(t *testing.T) {
	for seed := range 8 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			playSums(start(t, sumsRule), rand.New(rand.NewPCG(uint64(seed), 0)))
		})
	}
}

func playSums(f *fixture, dice *rand.Rand) {
	teams := func() string { return pick(dice, "a", "b", "c", "a, b", "b,c") }
	editApp := func() {
		f.put(fmt.Sprint("App/app", dice.IntN(4)), fmt.Sprintf("{spec: {reads: [%s], writes: '%s', 'n': '%d'}}", teams(), teams(), dice.IntN(100)))
	}
	for range 25 {
		other := fmt.Sprint("ConfigMap/other", dice.IntN(4))
		switch dice.IntN(4) {
		case 0:
			editApp()
		case 1: // only operon's own writes tell of the changes
			release := f.hold(configMaps)
			for range 3 {
				editApp()
				checkSums(f)
			}
			release()
		case 2:
			if f.find(other) != nil {
				f.remove(other)
			}
		default:
			f.put(other, fmt.Sprintf("{metadata: {labels: {extra: '%s'}, annotations: {example.com/teams: '%s'}}, data: {'n': '%d'}}",
				pick(dice, "yes", "no"), teams(), dice.IntN(100)))
		}
		checkSums(f)
	}
}

// checkSums compares both sums of each App with that of the cluster.
func checkSums(f *fixture) {
	f.t.Helper()
	sums := map[string]int{}
	extra := 0
	for _, o := range f.Objects() {
		n, _ := strconv.Atoi(object.Text(o.Object, "data", "n"))
		for team := range strings.SplitSeq(o.GetAnnotations()["example.com/teams"], ",") {
			sums[strings.TrimSpace(team)] += n
		}
		if o.GetLabels()["extra"] == "yes" {
			extra++
		}
	}
	for _, o := range f.Objects() {
		if o.GetKind() != "App" {
			continue
		}
		want := extra
		for _, team := range object.At(o.Object, "spec", "reads").([]any) {
			want += sums[team.(string)]
		}
		f.want(refOf(o), "status", fmt.Sprintf("{kept: %d, plain: %[1]d}", want))
	}
}

func TestMemoIsWorkedOutOnlyWhenWhatItReadHasChanged(t *testing.T) {
	var workedOut atomic.Int64
	counted := cel.Function("counted", cel.Overload("counted", []*cel.Type{cel.DynType}, cel.DynType, cel.UnaryBinding(func(v ref.Val) ref.Val {
		workedOut.Add(1)
		return v
	})))
	text := "kind: Bundle\nname: test" + preamble + `
memos:
  members(team): "${counted(configMaps.list({'team': team}).size())}"
  everyone(): ${members('a') + members('b')}
` + appRule + `
status: {everyone: "${everyone()}"}`
	bundle, err := rules.Folder{Files: map[string][]byte{"bundle.yaml": []byte(text)}}.Load(rules.Options{Functions: []cel.EnvOption{counted}})
	f := newFixture(t, engine.SimulationOptions{})
	f.must(err)
	f.must(f.Load(bundle))
	for _, c := range []struct {
		ref, fields string
		want        int64
	}{
		{"App/one", "{}", 2},
		{"App/two", "{}", 0},
		{"ConfigMap/x", "{metadata: {labels: {team: c}}}", 0},
		{"ConfigMap/x", "{metadata: {labels: {team: a}}}", 1},
	} {
		f.put(c.ref, c.fields)
		if got := workedOut.Swap(0); got != c.want {
			t.Errorf("%s %s had members worked out %d times, want %d", c.ref, c.fields, got, c.want)
		}
	}
	f.want("App/two", "status.everyone", "1")
}

func TestMemoThatFailedIsTriedAgainWhenWhatItReadHasChanged(t *testing.T) {
	f := start(t, `
memos:
  number(): ${int(configMaps.get('default', 'x').value().data.n)}
  orZero(): ${attempt(number()).orValue(0)}
`+appRule+`
status: {number: "${orZero()}"}`)
	f.put("App/a", "{}")
	f.want("App/a", "status.number", "0")
	f.put("ConfigMap/x", "{data: {'n': '7'}}")
	f.want("App/a", "status.number", "7")
}

func TestSecretThatAMemoReadsStaysOutOfEveryCallersMessages(t *testing.T) {
	f := start(t, `
memos:
  password(): ${fromBase64(secrets.get('default', 'x').value().data.password)}
  wrapped(): ${password()}
`+appRule+`
steps:
  - {name: tell, event: {type: Warning, reason: Told, message: "it is ${wrapped()}"}}`)
	f.put("Secret/x", "{data: {password: aHVudGVyMi1odW50ZXIy}}")
	f.put("App/a", "{}")
	f.put("App/b", "{}")
	told := f.events("Told")
	if len(told) != 2 || slices.ContainsFunc(told, func(text string) bool { return strings.Contains(text, "hunter2") }) {
		t.Errorf("the Events are %q, want two without the password", told)
	}
}
