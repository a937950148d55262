package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const (
	ticketRules = "test/e2e/testdata/install"
	ticketAPI   = "install.operon.dev/v1"
	clerk       = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: clerk}}"
)

// installTickets installs the test's bundle for one new namespace, which it returns.
func installTickets(t *testing.T, plane *controlplane.Plane, flags ...string) (*installation, string) {
	t.Helper()
	served := plane.Namespace(t)
	in := installOperon(t, plane, plane.Namespace(t), "operon", append(flags, "--rules", ticketRules, "--watch-namespace", served)...)
	return in, served
}

func ticket(name string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: Ticket, metadata: {name: %s}, spec: {}}", ticketAPI, name)
}

// createTickets retries, since a replica that has just died takes the requests on its connection with it.
func createTickets(t *testing.T, plane *controlplane.Plane, namespace, prefix string, n int) {
	t.Helper()
	for i := range n {
		controlplane.Eventually(t, "a Ticket to be admitted", func() error {
			_, err := plane.TryApply(t, namespace, ticket(fmt.Sprint(prefix, i)))
			return err
		})
	}
}

func ticketsAt(namespace, desk string) sighting {
	return sighting{ticketAPI, "Ticket", namespace, `"spec":{"admitted":true},"status":{"desk":"` + desk + `"}`}
}

func TestInstallStandbyTakesOverWithNoDuplicateChild(t *testing.T) {
	plane := controlplane.Shared(t)
	in, ns := installTickets(t, plane)
	leader := in.startPod(t)
	createTickets(t, plane, ns, "early-", 5)
	ticketsAt(ns, "front").awaitCount(t, plane, 5)

	standby := in.startPod(t)
	createTickets(t, plane, ns, "between-", 5)
	ticketsAt(ns, "front").awaitCount(t, plane, 10)
	if leading, passes := standby.Metric(t, "operon_leader"), standby.Metric(t, "operon_passes_total"); leading != 0 || passes != 0 {
		t.Errorf("the standby has operon_leader %v and has run %v passes", leading, passes)
	}

	// The leader dies with work in hand.
	createTickets(t, plane, ns, "last-", 10)
	leader.Kill()
	createTickets(t, plane, ns, "late-", 5)
	ticketsAt(ns, "front").awaitCount(t, plane, 25)
	plane.Quiet(t, in.account.Name, 2*time.Second)

	if got := standby.Metric(t, "operon_leader"); got != 1 {
		t.Errorf("the survivor has operon_leader %v", got)
	}
	if got := standby.Metric(t, "operon_admission_duration_seconds_count", `phase="mutate"`); got < 5 {
		t.Errorf("the survivor admitted %v Tickets, want at least the 5 that came after the leader died", got)
	}
	sighting{"v1", "ConfigMap", ns, `"controller":true`}.awaitCount(t, plane, 25)
	written := map[string]int{}
	for _, r := range in.requests(t).Writes() {
		if r.Resource == "configmaps" && r.Namespace == ns && r.Code < http.StatusMultipleChoices {
			written[r.Name]++
			if written[r.Name] > 1 {
				t.Errorf("a child was written again: %s", r)
			}
		}
	}
	in.checkNothingRefused(t)
}

func TestInstallsForDifferentNamespacesKeepApart(t *testing.T) {
	plane := controlplane.Shared(t)
	home := plane.Namespace(t)
	unserved := plane.Namespace(t)
	served := map[string]string{"east": plane.Namespace(t), "west": plane.Namespace(t)}
	installations := map[string]*installation{}
	pods := map[string]*operon.Instance{}
	for name, ns := range served {
		installations[name] = installOperon(t, plane, home, name, "--rules", ticketRules, "--watch-namespace", ns, "--set", "tickets.desk="+name)
		pods[name] = installations[name].startPod(t)
	}
	createTickets(t, plane, unserved, "a", 1)
	for name, ns := range served {
		createTickets(t, plane, ns, "a", 3)
		ticketsAt(ns, name).awaitCount(t, plane, 3)
	}

	// One's end is not the other's.
	pods["east"].Stop(t)
	createTickets(t, plane, served["west"], "b", 1)
	installations["east"].release(t, "tickets")
	ticketsAt(served["west"], "west").awaitCount(t, plane, 4)
	for ns, want := range map[string]int{served["east"]: 0, served["west"]: 4} {
		if got := (sighting{ticketAPI, "Ticket", ns, `"finalizers"`}).count(t, plane); got != want {
			t.Errorf("%d Tickets in %s have a finalizer, want %d", got, ns, want)
		}
	}

	if got := (sighting{ticketAPI, "Ticket", unserved, `"spec":{}}`}).count(t, plane); got != 1 {
		t.Errorf("the Ticket in a namespace that neither serves was changed")
	}
	for name, in := range installations {
		in.checkNothingRefused(t)
		strays := in.requests(t).Where(func(r controlplane.Request) bool {
			ownWebhook := strings.HasSuffix(r.Resource, "webhookconfigurations") && strings.HasPrefix(r.Name, name+"-")
			return r.Resource != "" && r.Namespace != home && r.Namespace != served[name] && !ownWebhook
		})
		if len(strays) > 0 {
			t.Errorf("%s reached beyond its namespaces:\n%s", name, strays)
		}
	}
}

func TestInstallLeavesOnlyTheWorkloadsWhenItIsRemoved(t *testing.T) {
	plane := controlplane.Shared(t)
	plane.NeedCollector(t)
	ns := plane.Namespace(t)
	in := installOperon(t, plane, plane.Namespace(t), "operon", "--watch-namespace", ns)
	// No command of the uninstall names this bundle.
	addition := printManifests(t, "--namespace", in.namespace, "--watch-namespace", ns, "--rules", ticketRules, "--slot", "1")
	plane.Apply(t, addition)
	awaitOwnerKinds(t, plane, addition)
	in.syncVolumes(t)
	pod := in.startPod(t)
	namesake := plane.Namespace(t)
	plane.Apply(t, printManifests(t, "--namespace", namesake, "--rules", ticketRules, "--only", "rbac"))
	plane.ApplyIn(t, ns, clerk)
	createTickets(t, plane, ns, "a", 3)
	ticketsAt(ns, "front").awaitCount(t, plane, 3)
	traces := []sighting{
		{ticketAPI, "Ticket", ns, `"finalizers"`},
		{"v1", "ServiceAccount", ns, "operon.dev"},
		{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", in.namespace},
		{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", in.namespace},
		{"v1", "ConfigMap", in.namespace, ""},
		{"v1", "Secret", in.namespace, ""},
		{"v1", "Service", in.namespace, ""},
		{"coordination.k8s.io/v1", "Lease", in.namespace, ""},
		{"rbac.authorization.k8s.io/v1", "ClusterRole", "", in.namespace},
		{"rbac.authorization.k8s.io/v1", "RoleBinding", "", in.namespace},
	}
	for _, trace := range traces {
		trace.await(t, plane)
	}

	if err := in.tryRelease(t, "--all"); err == nil || !strings.Contains(err.Error(), "operon still runs") {
		t.Errorf("release --all of a running installation got %v, want a refusal", err)
	}
	pod.Stop(t)
	in.release(t, "--all")
	in.release(t, "--all") // it can be repeated
	runInstaller(t, plane.Kubeconfig, "kubectl", "delete", "clusterroles,clusterrolebindings,roles,rolebindings", "--all-namespaces",
		"--selector", "app.kubernetes.io/instance=operon,operon.dev/installation-namespace="+in.namespace)
	runInstaller(t, plane.Kubeconfig, "kubectl", "-n", in.namespace, "delete", "configmaps,secrets,services,serviceaccounts,poddisruptionbudgets",
		"--selector", "app.kubernetes.io/name=operon,app.kubernetes.io/instance=operon")
	sighting{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", namesake}.awaitCount(t, plane, 1)
	for _, trace := range traces {
		trace.awaitCount(t, plane, 0)
	}
	children := sighting{"v1", "ConfigMap", ns, `"controller":true`}
	controlplane.Consistently(t, "the children stay", 2*time.Second, func() error {
		if got := children.count(t, plane); got != 3 {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})

	// With no operon, Tickets can still be made and deleted.
	createTickets(t, plane, ns, "b", 1)
	if err := plane.Resource(t, ticketAPI, "Ticket", ns).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		t.Fatal(err)
	}
	sighting{ticketAPI, "Ticket", ns, ""}.awaitCount(t, plane, 0)
	children.awaitCount(t, plane, 0)
}

func TestInstallTakesABundleAndItsParametersWithNoRollout(t *testing.T) {
	plane := controlplane.Shared(t)
	ns := plane.Namespace(t)
	in := installOperon(t, plane, plane.Namespace(t), "operon", "--watch-namespace", ns)
	pod := in.startPod(t)
	addition := []string{"--namespace", in.namespace, "--watch-namespace", ns, "--rules", ticketRules, "--slot", "3"}

	plane.Apply(t, printManifests(t, append(addition, "--skip", "rbac")...))
	in.syncVolumes(t)
	controlplane.Eventually(t, "the missing RBAC rule to be logged", func() error {
		want := "add to operon's Role in namespace " + ns + ` the rule {apiGroups: [\"install.operon.dev\"], resources: [tickets], verbs: [list, watch]}`
		if !strings.Contains(pod.Logs(), want) {
			return errors.New("the log lacks: " + want)
		}
		return nil
	})

	plane.Apply(t, printManifests(t, addition...))
	controlplane.Eventually(t, "admission to be in force", func() error {
		if !strings.Contains(pod.Logs(), "admission is in force") {
			return errors.New("the log does not say so")
		}
		return nil
	})
	createTickets(t, plane, ns, "a", 1)
	ticketsAt(ns, "front").await(t, plane)

	plane.ApplyIn(t, in.namespace, `{apiVersion: v1, kind: ConfigMap, metadata: {name: operon-params}, data: {params.yaml: "tickets: {desk: back}"}}`)
	in.syncVolumes(t)
	ticketsAt(ns, "back").await(t, plane)
}
