// Command demo plays script/demo.yaml with the real engine on the simulated cluster.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

//go:embed script/demo.yaml
var scriptText []byte

type script struct {
	Rules, Object, File string
	Edit, Slip, Typo    edit
}

type edit struct{ Title, Old, New string }

type demo struct {
	script
	screen
	folder     rules.Folder
	simulation *engine.Simulation
	parent     *unstructured.Unstructured
}

func main() {
	info, err := os.Stdout.Stat()
	colour := err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("NO_COLOR") == ""
	if err := play(os.Stdout, colour); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func play(out io.Writer, colour bool) error {
	d := &demo{screen: screen{out: out, colour: colour}, simulation: engine.NewSimulation(engine.SimulationOptions{Guarded: true})}
	defer d.simulation.Close()
	if err := yaml.UnmarshalStrict(scriptText, &d.script); err != nil {
		return err
	}
	for _, scene := range []func() error{d.load, d.create, d.reload, d.slip, d.mistype, d.restart} {
		if err := scene(); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) load() error {
	d.folder = rules.Read(d.Rules)[0]
	bundle, err := d.folder.Load(rules.Options{})
	if err != nil {
		return err
	}
	var kinds []string
	for _, r := range bundle.Rules {
		kinds = append(kinds, r.Watch.Kind.Kind)
	}
	d.title("Load " + d.Rules + " into the real engine, on a simulated cluster")
	d.note("It is an operator in YAML and CEL, for %s.", strings.Join(kinds, ", "))
	return d.simulation.Load(bundle)
}

func (d *demo) create() error {
	text, err := os.ReadFile(d.Object)
	if err != nil {
		return err
	}
	given := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(text, given); err != nil {
		return err
	}
	d.simulation.Writes() // those of loading do not count
	if d.parent, _, err = d.simulation.Cluster("").Apply(given, engine.ApplyOptions{}); err != nil {
		return err
	}
	if err := d.simulation.Settle(); err != nil {
		return err
	}
	d.title("Apply " + d.Object)
	d.line("%s", d.paint(bold, d.parent.GetKind()+"/"+d.parent.GetName()))
	children := d.children()
	for i, child := range children {
		branch := "├─"
		if i == len(children)-1 {
			branch = "└─"
		}
		d.line("%s %s %-20s %s", branch, d.paint(green, fmt.Sprintf("+ %-15s", child.GetKind())), child.GetName(), d.paint(dim, summary(child)))
	}
	d.note("%d children. With the finalizer and the status, that took %d writes.", len(children), d.writes())
	return nil
}

func (d *demo) children() []*unstructured.Unstructured {
	return slices.DeleteFunc(d.simulation.Cluster("").Objects(), func(o *unstructured.Unstructured) bool {
		owners := o.GetOwnerReferences()
		return len(owners) == 0 || owners[0].UID != d.parent.GetUID()
	})
}

// change edits the rule file in memory, and loads the result.
func (d *demo) change(e edit) (*rules.Bundle, error) {
	text := d.folder.Files[d.File]
	before, _, found := bytes.Cut(text, []byte(e.Old))
	if !found {
		return nil, fmt.Errorf("%s no longer has %q; mend the demo's script", d.File, e.Old)
	}
	d.title(fmt.Sprintf("%s (%s:%d)", e.Title, d.File, bytes.Count(before, []byte("\n"))+1))
	d.line("%s", d.paint(red, "- "+e.Old))
	d.line("%s", d.paint(green, "+ "+e.New))
	d.folder.Files = maps.Clone(d.folder.Files) // the revisions that are loaded keep theirs
	d.folder.Files[d.File] = bytes.Replace(text, []byte(e.Old), []byte(e.New), 1)
	return d.folder.Load(rules.Options{})
}

// propose hands an edit to the engine, and returns the rehearsal's verdict with the state that it has led to.
func (d *demo) propose(e edit) (engine.BundleStatus, error) {
	bundle, err := d.change(e)
	if err != nil {
		return engine.BundleStatus{}, err
	}
	if err := d.simulation.Load(bundle); err != nil {
		return engine.BundleStatus{}, err
	}
	status, err := d.simulation.Installation().StatusOf(context.Background(), bundle.Name)
	if err == nil && status.Next == nil {
		err = fmt.Errorf("%q ran at once; mend the demo's script", e.New)
	}
	return status, err
}

func (d *demo) reload() error {
	before := d.children()
	status, err := d.propose(d.Edit)
	if err != nil {
		return err
	}
	untouched := 0
	for i, child := range d.children() {
		if child.GetResourceVersion() == before[i].GetResourceVersion() {
			untouched++
		}
		for _, field := range newFields("spec", before[i].Object["spec"], child.Object["spec"]) {
			d.line("%s %-16s %s", d.paint(yellow, "~ "+child.GetKind()), child.GetName(), field)
		}
	}
	d.note("%s: the rehearsal found %d restarts, so it goes in waves. %d children are untouched.",
		status.State, status.Next.Rehearsal.Restarts.Count, untouched)
	return d.simulation.Advance(time.Minute)
}

func (d *demo) slip() error {
	d.simulation.Writes() // those of the last scene do not count
	status, err := d.propose(d.Slip)
	if err != nil {
		return err
	}
	deletions := status.Next.Rehearsal.Deletions
	first, _, _ := strings.Cut(deletions.Examples[0], " ")
	d.line("%s the rehearsal found %d deletions, such as %s", d.paint(yellow, status.State+":"), deletions.Count, first)
	d.note("%d writes, and all %d children are still there. Revert the edit, or run operon approve.", d.writes(), len(d.children()))
	return nil
}

// writes counts operon's writes since the last call, but for those to its own state.
func (d *demo) writes() int {
	return len(slices.DeleteFunc(d.simulation.Writes(), func(r engine.Request) bool { return r.Namespace == rules.DefaultNamespace }))
}

func (d *demo) mistype() error {
	_, err := d.change(d.Typo)
	errs, refused := errors.AsType[rules.Errors](err)
	if !refused {
		return errors.Join(errors.New("the typo was not refused"), err)
	}
	d.line("%s", strings.TrimPrefix(errs[0].Error(), d.Rules+"/"))
	d.note("Refused at load. The last good rules go on.")
	return nil
}

func (d *demo) restart() error {
	if err := d.simulation.Restart(); err != nil {
		return err
	}
	d.title("Restart operon")
	d.note("It finds its children as it left them: %d writes. Next: docs/tutorial.md", d.writes())
	return nil
}
