//go:build kubelet

// Package kubelet follows docs/install.md with the image in real pods. make test-kubelet runs it.
package kubelet

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// A story is one cluster's life. Each of its steps starts where the one before has ended.
type story struct {
	cluster
	// before is what the cluster held before the install.
	before sets.Set[string]
}

func TestInstallPage(t *testing.T) {
	s := story{cluster: cluster{controlplane.StartWithNode(t, strings.Fields(os.Getenv("IMAGES"))...)}}
	s.sh(t, `kubectl create namespace `+workspace+`
		mkdir my-bundle
		sed 's/^name: tickets$/name: my-bundle/' test/e2e/testdata/install/bundle.yaml > my-bundle/bundle.yaml`)
	s.plane.InstallCRDs(t, "my-bundle/bundle.yaml")
	s.before = s.objects(t)

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"install", s.install},
		{"add a bundle", s.addBundle},
		{"reload", s.reload},
		{"rolling restart", s.restart},
		{"delete the leader", s.deleteLeader},
		{"stuck rollout", s.stuckRollout},
		{"remove a bundle", s.removeBundle},
		{"uninstall", s.uninstall},
		{"helm", s.helm},
	} {
		ended := false
		t.Run(step.name, func(t *testing.T) {
			defer func() {
				if t.Failed() {
					s.showPods(t)
				}
			}()
			step.run(t)
			ended = true
		})
		// A refused request leaves the cluster fit for the next step.
		if !ended && t.Failed() {
			return
		}
	}
}

func (s story) install(t *testing.T) {
	// The first block builds and pushes the image, which the node has.
	s.sh(t, block(t, "install", 2))
	s.awaitTwoPods(t)
	for _, bundle := range []string{"distributed-compute", "dpu", "gpu-sharing", "inference", "inventory"} {
		s.awaitState(t, bundle, "Running")
	}
	s.awaitRevision(t, "inference", "--rules builtin:inference")
}

var revisionNote = regexp.MustCompile(`: revision (\w+)`)

// awaitRevision waits until every pod runs the revision that manifests prints with these flags.
func (s story) awaitRevision(t *testing.T, bundle, flags string) {
	t.Helper()
	notes := s.sh(t, "operon manifests --only config "+flags+" 2>&1 >/dev/null")
	found := revisionNote.FindStringSubmatch(notes)
	if found == nil {
		t.Fatalf("the notes have no revision:\n%s", notes)
	}
	s.awaitMetric(t, fmt.Sprintf("operon_bundle_info{bundle=%q,revision=%q}", bundle, found[1]), true)
}

// awaitAdmission waits until the bundle mutates requests, and then gives a late fault the time to show.
func (s story) awaitAdmission(t *testing.T) {
	t.Helper()
	await(t, "the admission to be in force", func() error { return errors.Join(s.burst(t.Context())...) })
	time.Sleep(5 * time.Second)
}

// awaitTicket makes sure of a Ticket, and waits until its child has this desk.
func (s story) awaitTicket(t *testing.T, name, desk string) {
	t.Helper()
	s.plane.ApplyIn(t, workspace, fmt.Sprintf("{apiVersion: install.operon.dev/v1, kind: Ticket, metadata: {name: %s}, spec: {}}", name))
	await(t, "the Ticket's child", func() error {
		child, err := s.plane.Client.CoreV1().ConfigMaps(workspace).Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && child.Data["desk"] != desk {
			return fmt.Errorf("it has %v, want the desk %s", child.Data, desk)
		}
		return err
	})
}

func (s story) addBundle(t *testing.T) {
	s.underBursts(t, func() {
		s.sh(t, block(t, "add-a-bundle", 1))
		s.awaitRevision(t, "my-bundle", "--rules my-bundle")
		s.awaitAdmission(t)
	}, errNotMutated)
	s.awaitTicket(t, "first", "front")
}

func (s story) reload(t *testing.T) {
	const edits = `s/^    name: inference$/& # edited/; s/^    {}$/    my-bundle: {desk: back}/`
	s.sh(t, `cp -r rules/bundles/inference edited && sed -i 's/^name: inference$/& # edited/' edited/*.yaml`)
	must(t, os.WriteFile("editor", []byte("#!/bin/sh\nexec sed -i '"+edits+"' \"$1\"\n"), 0o755))
	s.underBursts(t, func() {
		s.sh(t, block(t, "change-rules-and-parameters", 1), "KUBE_EDITOR=./editor")
		s.awaitRevision(t, "inference", "--rules edited")
		s.awaitRevision(t, "my-bundle", "--rules my-bundle --set my-bundle.desk=back")
		s.awaitTicket(t, "first", "back")
	})
	s.awaitTwoPods(t)
}

func (s story) restart(t *testing.T) {
	s.underBursts(t, func() {
		s.sh(t, `kubectl -n operon-system rollout restart deployment/operon
			kubectl -n operon-system rollout status deployment/operon`)
		s.awaitTwoPods(t)
	})
	s.awaitTicket(t, "after-restart", "back")
}

func (s story) deleteLeader(t *testing.T) {
	s.underBursts(t, func() {
		s.sh(t, "kubectl -n operon-system delete pod "+s.leader(t))
		s.awaitTwoPods(t)
	})
	s.awaitTicket(t, "after-failover", "back")
}

func (s story) stuckRollout(t *testing.T) {
	s.sh(t, `kubectl -n operon-system patch deployment operon --patch \
		'{"spec": {"template": {"spec": {"containers": [{"name": "operon", "image": "example.com/operon:typo", "imagePullPolicy": "Never"}]}}}}'`)
	// Only a new connection can go to the pod that never starts.
	time.Sleep(idleTimeout)
	addresses := strings.Fields(s.sh(t, "kubectl -n operon-system get pods -o jsonpath='{..status.podIP}'"))
	if len(addresses) != 3 {
		t.Errorf("the pods have the addresses %q, want three", addresses)
	}
	s.underBursts(t, func() {
		time.Sleep(5 * time.Second)
		s.sh(t, "kubectl -n operon-system rollout undo deployment/operon")
		s.awaitTwoPods(t)
	})
}

func (s story) removeBundle(t *testing.T) {
	s.underBursts(t, func() {
		s.sh(t, block(t, "remove-a-bundle", 1))
		s.awaitState(t, "my-bundle", "Missing")
		s.sh(t, block(t, "remove-a-bundle", 2))
		s.awaitMetric(t, `operon_bundle_info{bundle="my-bundle"`, false)
		// The standby's files may go a minute after the leader's.
		time.Sleep(time.Minute)
	}, errNotMutated)
	for name := range s.objects(t) {
		if strings.Contains(name, "my-bundle") {
			t.Errorf("%s stays", name)
		}
	}
	s.checkWorkloads(t)
}

func (s story) uninstall(t *testing.T) {
	// The uninstall has to find a bundle that was added later.
	s.sh(t, block(t, "add-a-bundle", 1))
	s.awaitAdmission(t)
	s.awaitTicket(t, "last", "back")

	s.sh(t, block(t, "uninstall", 1))
	s.checkNothingStays(t)
}

// helm installs where the CRDs exist, since the uninstall has left them.
func (s story) helm(t *testing.T) {
	s.sh(t, block(t, "helm", 1))
	s.awaitTwoPods(t)
	s.awaitRevision(t, "inference", "--rules builtin:inference")

	s.underBursts(t, func() {
		s.sh(t, block(t, "helm", 2))
		s.awaitTwoPods(t)
		s.awaitRevision(t, "my-bundle", "--rules my-bundle")
		s.awaitAdmission(t)
	}, errNotMutated)
	s.awaitTicket(t, "by-helm", "front")

	_, rest, _ := strings.Cut(block(t, "uninstall", 1), "\n")
	s.sh(t, block(t, "uninstall", 2)+rest)
	s.checkNothingStays(t)
}

func (s story) checkNothingStays(t *testing.T) {
	t.Helper()
	if left := s.objects(t).Difference(s.before); len(left) > 0 {
		t.Errorf("these stay: %q", sets.List(left))
	}
	s.checkWorkloads(t)
	s.sh(t, "kubectl get crd dynamographdeployments.nvidia.com")
}

// checkWorkloads makes sure that the Tickets and their children are there, and that operon has no hold on any.
func (s story) checkWorkloads(t *testing.T) {
	t.Helper()
	if err := s.request(t.Context()); !errors.Is(err, errNotMutated) {
		t.Errorf("a new Ticket got %v, want it allowed unchanged", err)
	}
	list, err := s.plane.Dynamic.Resource(tickets).Namespace(workspace).List(t.Context(), metav1.ListOptions{})
	must(t, err)
	if len(list.Items) == 0 {
		t.Error("the Tickets are gone")
	}
	for _, ticket := range list.Items {
		if finalizers := ticket.GetFinalizers(); len(finalizers) > 0 {
			t.Errorf("the Ticket %s keeps %q", ticket.GetName(), finalizers)
		}
		if _, err := s.plane.Client.CoreV1().ConfigMaps(workspace).Get(t.Context(), ticket.GetName(), metav1.GetOptions{}); err != nil {
			t.Errorf("the child of the Ticket %s: %v", ticket.GetName(), err)
		}
	}
}
