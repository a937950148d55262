package engine_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/engine/internal/object"
)

const (
	passwordStep = `
  - name: password
    update: never
    apply: {apiVersion: v1, kind: Secret, metadata: {name: "${name}"}, stringData: {password: "${random(12)}"}}`
	settingsStep = `
  - {name: settings, apply: "${configMap(name, {})}"}`
)

// ruleWith returns a rule that watches App.
func ruleWith(name string, steps ...string) string {
	return anyRule + "\nname: " + name + "\nwatch: {apiVersion: example.com/v1, kind: App}\nsteps:" + strings.Join(steps, "")
}

func TestGeneratedPasswordOutlastsEveryRefactoring(t *testing.T) {
	renamedStep := strings.Replace(passwordStep, "name: password", "name: credentials", 1)
	for name, next := range map[string]string{
		"the step is renamed":              ruleWith("app", settingsStep, renamedStep),
		"the rule is renamed":              ruleWith("renamed", settingsStep, passwordStep),
		"the step moves to a later rule":   ruleWith("app", settingsStep) + ruleWith("secrets", passwordStep),
		"the step moves to an earlier one": ruleWith("secrets", passwordStep) + ruleWith("app", settingsStep),
		"the step moves and is renamed":    ruleWith("app", settingsStep) + ruleWith("secrets", renamedStep),
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, ruleWith("app", settingsStep, passwordStep))
			f.put("App/a", "")
			password := object.Text(f.get("Secret/a").Object, "data", "password")
			f.forbidDeletions()
			f.load(next)
			f.advance(time.Hour)
			f.must(f.Restart())
			f.want("Secret/a", "data.password", password)
			f.wantOwner("Secret/a", "App/a")
		})
	}
}

func TestStepMovesToAnotherBundleWithItsChild(t *testing.T) {
	f := start(t, ruleWith("app", settingsStep, passwordStep))
	f.put("App/a", "")
	password := object.Text(f.get("Secret/a").Object, "data", "password")
	f.forbidDeletions()
	second := compile(t, "second", ruleWith("secrets", passwordStep))
	unchanged := f.unchanged("Secret/a")
	f.must(f.Load(compile(t, "test", ruleWith("app", settingsStep, passwordStep)), second))
	f.wantEvent("RuleFailed", `Secret/default/a belongs to step "password" of test/app`)
	unchanged()
	f.must(f.Load(compile(t, "test", ruleWith("app", settingsStep)), second))
	f.advance(time.Minute)
	if claims := object.New(f.get("Secret/a")).UncheckedClaims(); len(claims) != 1 || claims[0].Rule != "second/secrets" {
		t.Errorf("the claims are %+v, want that of the second bundle", claims)
	}
	f.want("Secret/a", "data.password", password)
}

func TestOfTwoRulesThatNameOneChildTheFirstKeepsIt(t *testing.T) {
	const (
		holder = `
  - {name: holder, when: "${!has(self.spec.yield)}", apply: "${configMap(name, {'by': 'holder'})}"}`
		rival = `
  - {name: rival, when: "${has(self.spec.rival)}", apply: "${configMap(name, {'by': 'rival'})}"}`
	)
	f := start(t, ruleWith("one", holder)+ruleWith("two", rival))
	f.put("App/a", `spec: {}`)
	f.forbidDeletions()
	unchanged := f.unchanged("ConfigMap/a")
	f.put("App/a", `spec: {rival: true}`)
	f.must(f.Restart())
	f.wantStep("rival", "failed", `belongs to step "holder" of test/one`)
	unchanged()
	f.put("App/a", `spec: {yield: true}`)
	f.want("ConfigMap/a", "data.by", "rival")
}

const slowFinalize = `
finalize: [{name: drained, require: "${has(self.spec.drained)}", message: draining}]`

func TestRenamedRuleFinishesWhatTheOldOneBeganToFinalize(t *testing.T) {
	f := start(t, ruleWith("app", settingsStep)+slowFinalize)
	f.put("App/a", `spec: {}`)
	f.remove("App/a")
	f.load(ruleWith("renamed", settingsStep) + slowFinalize)
	f.advance(time.Hour)
	f.must(f.Restart())
	f.wantAll("App", "a")
	f.put("App/a", `spec: {drained: true}`)
	f.wantAll("App")
}

func TestRuleThatIsBrieflyMissingKeepsItsFinalizer(t *testing.T) {
	const rule = oneChild + "\nfinalizer: example.com/ours"
	f := newFixture(t, engine.SimulationOptions{Guarded: true})
	f.load(rule)
	f.put("App/a", `spec: {}`)
	unchanged := f.unchanged("App/a")
	f.load("")
	f.advance(10 * time.Second)
	f.load(rule)
	f.advance(time.Hour)
	unchanged()

	f.load("")
	f.advance(time.Minute)
	f.want("App/a", "metadata.finalizers", "null")
}

func TestFinalizerOfAnotherInstallationStays(t *testing.T) {
	f := start(t, guarded)
	other := object.Installation("0123456789abcdef")
	f.as(other.FinalizerManager()).put("App/theirs", `metadata: {finalizers: [example.com/guard]}`)
	defer f.unchanged("App/theirs")()
	f.must(f.Restart())
	f.advance(time.Hour)
}

func TestGapInDiscoveryIsNoUninstall(t *testing.T) {
	for name, during := range map[string]func(*fixture){
		"while operon runs": func(f *fixture) { f.must(f.Settle()) },
		"as operon starts":  func(f *fixture) { f.must(f.Restart()) },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, everyBond+slowFinalize)
			f.put("Node/n", "")
			f.put("App/a", `spec: {}`)
			f.Writes()
			reveal := f.Hide("example.com")
			during(f)
			f.advance(time.Hour)
			reveal()
			f.advance(time.Hour)
			f.wantWrites()
		})
	}
}

func TestRuleThatGoesDuringAGapInDiscoveryIsRetiredAfterIt(t *testing.T) {
	f := start(t, guarded)
	f.put("App/a", `metadata: {labels: {guarded: ""}}`)
	reveal := f.Hide("example.com")
	f.load("")
	reveal()
	f.must(f.Settle())
	f.want("App/a", "metadata.finalizers", "null")
}

func TestFinalizeWaitsForTheKindOfAChildThatDiscoveryLacks(t *testing.T) {
	f := newFixture(t, engine.SimulationOptions{})
	verbs := []string{"create", "delete", "get", "list", "patch", "update", "watch"}
	f.Serve(&metav1.APIResourceList{GroupVersion: "disks.example.com/v1", APIResources: []metav1.APIResource{{Name: "disks", Kind: "Disk", Verbs: verbs}}})
	f.load(appRule + `
finalizer: example.com/ours
steps: [{name: disk, crossNamespace: true, apply: {apiVersion: disks.example.com/v1, kind: Disk, metadata: {name: "${name}"}}}]`)
	f.put("App/a", "")
	f.wantAll("Disk", "a")
	reveal := f.Hide("disks.example.com")
	f.must(f.Restart())
	f.remove("App/a")
	reveal()
	f.advance(time.Minute)
	f.wantAll("Disk")
	f.wantAll("App")
}

func TestDeletedLedgerIsWrittenAgain(t *testing.T) {
	const ledger = "ConfigMap/operon-system/operon-ledger"
	f := start(t, guarded)
	f.put("App/a", `metadata: {labels: {guarded: ""}}`)
	f.remove(ledger)
	f.Stop()
	f.load("")
	f.want("App/a", "metadata.finalizers", "null")
}
