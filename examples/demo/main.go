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
	d.note("It watches %s.", strings.Join(kinds, ", "))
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
	d.note("%d children, with the finalizer and the status in %d writes.", len(children), d.writes())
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

func (d *demo) reload() error {
	before := d.children()
	bundle, err := d.change(d.Edit)
	if err == nil {
		err = d.simulation.Load(bundle)
	}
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
	d.note("It restarts pods, so it goes in waves. %d children are untouched.", untouched)
	return d.simulation.Advance(time.Minute)
}

func (d *demo) slip() error {
	d.simulation.Writes() // those of the last scene do not count
	bundle, err := d.change(d.Slip)
	if err == nil {
		err = d.simulation.Load(bundle)
	}
	if err != nil {
		return err
	}
	status, err := d.simulation.Installation().StatusOf(context.Background(), bundle.Name)
	if err != nil || status.Next == nil {
		return errors.Join(errors.New("the slip was not held"), err)
	}
	deletions := status.Next.Rehearsal.Deletions
	first, _, _ := strings.Cut(deletions.Examples[0], " ")
	d.line("%s %d objects would be deleted, such as %s", d.paint(yellow, status.State+":"), deletions.Count, first)
	d.note("It was only rehearsed: %d writes. It waits for operon approve.", d.writes())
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
	d.note("%d writes. Next: docs/tutorial.md", d.writes())
	return nil
}
