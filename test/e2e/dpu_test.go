package e2e

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/operon"
)

const (
	dpuAPI = "svc.dpu.nvidia.com/v1alpha1"
	// secondAdmin is who operon is in the DPU cluster once its kubeconfig has been rotated.
	secondAdmin = "system:serviceaccount:default:second-admin"
)

// twoClusters is a host that runs the dpu bundle, and a DPU cluster that it reaches through a relay.
type twoClusters struct {
	host, dpu *controlplane.Plane
	relay     *relay
	operon    *operon.Instance
	// confidential holds every credential that operon has been given or has minted.
	confidential []string
}

// Each part starts from what the one before left.
func TestDPUBundleServesASecondCluster(t *testing.T) {
	t.Parallel()
	c := startTwoClusters(t)
	for _, part := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the namespace and the pull secret arrive in the DPU cluster", c.serviceArrives},
		{"the account and its token are the DPU cluster's", c.accountArrives},
		{"a token that died with its account is made anew", c.deadTokenIsReplaced},
		{"a copy follows its source's edit and removal", c.copyFollows},
		{"a null in Helm values reaches the Application", c.nullSurvives},
		{"a restart writes nothing to either cluster", c.restartIsSilent},
		{"a rotated kubeconfig is picked up", c.kubeconfigRotates},
		{"a cluster that hangs holds up nothing else", c.clusterHangs},
		{"a cluster that is down loses nothing", c.clusterIsDown},
		{"no credential is in a log, an Event or a status", c.nothingLeaks},
		{"no list or watch asks for all Secrets", c.secretsAreSelected},
		{"deletion cleans up the DPU cluster", c.deletionCleansUp},
		{"a cluster that serves the copies' kinds late gets its copies", c.kindsComeLate},
		{"sets, pools and their namespace arrive in the DPU cluster", c.networkArrives},
		{"the webhook refuses an IPAM with no range", c.webhookRefuses},
		{"the former controller's fields come off a set", c.formerFieldsComeOff},
		{"a cluster that fails spares the one that works", c.oneClusterFails},
		{"an upgrade of DPF stops every write", c.guardTrips},
	} {
		if !t.Run(part.name, part.run) {
			return
		}
	}
}

func startTwoClusters(t *testing.T) *twoClusters {
	c := &twoClusters{host: controlplane.Start(t), dpu: controlplane.Start(t)}
	c.relay = startRelay(t, strings.TrimPrefix(c.dpu.Config.Host, "https://"))

	bundle := filepath.Join(controlplane.Root(t), "rules/bundles/dpu")
	crds, err := filepath.Glob(filepath.Join(bundle, "crd-*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	c.host.InstallCRDs(t, append(crds, dpuFixture(t, "stand-in-crds.yaml"))...)
	c.applySample(t, "1-platform.yaml")
	c.useKubeconfigOf(t, c.dpu.User(t, "first-admin", controlplane.Masters))
	c.host.Apply(t, `
apiVersion: provisioning.dpu.nvidia.com/v1alpha1
kind: DPUCluster
metadata: {name: east, namespace: dpf-system}
spec: {kubeconfig: east-admin}`)

	c.operon = operon.Run(t, operon.Options{
		Kubeconfig: c.host.User(t, "operon", controlplane.Masters).Kubeconfig,
		Rules:      []string{bundle},
		Flags: []string{
			"--set", "dpu.network=true",
			"--set", "dpu.hostAPIServer=" + c.host.Config.Host,
			"--set", "dpu.hostCACert=host-ca",
		},
	})
	return c
}

func (c *twoClusters) serviceArrives(t *testing.T) {
	c.applySample(t, "3-service.yaml")
	c.awaitCondition(t, "DPUService", "flows", "ApplicationsReconciled", "Success")
	c.awaitCopy(t, "registry", ".dockerconfigjson", `{"auths":{}}`)
	if _, err := c.dpu.Client.CoreV1().Namespaces().Get(t.Context(), "dpf-system", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("get Namespace dpf-system in the DPU cluster: %v, want NotFound", err)
	}
	onHost := c.host.Requests(t, "operon").Writes().Where(func(r controlplane.Request) bool {
		return r.Resource == "namespaces" || (r.Resource == "secrets" && r.Namespace == "fabric")
	})
	if len(onHost) > 0 {
		t.Errorf("writes meant for the DPU cluster reached the host:\n%s", onHost)
	}
}

func (c *twoClusters) accountArrives(t *testing.T) {
	c.requestCredentials(t, "agent", "{name: east, namespace: dpf-system}")
	c.awaitCondition(t, "DPUServiceCredentialRequest", "agent", "Ready", "Success")
	if _, err := c.host.Client.CoreV1().ServiceAccounts("fabric").Get(t.Context(), "agent", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("get the ServiceAccount on the host: %v, want NotFound", err)
	}

	user, err := c.issuedUser(t, "agent")
	if err != nil {
		t.Fatalf("use the issued kubeconfig: %v", err)
	}
	if got, want := user.Username, "system:serviceaccount:fabric:agent"; got != want {
		t.Errorf("the issued kubeconfig is that of %s, want %s", got, want)
	}
	c.host.Quiet(t, "operon", time.Second)
	minted := c.dpu.Requests(t, "first-admin").Where(func(r controlplane.Request) bool { return r.Subresource == "token" })
	if len(minted) != 1 {
		t.Errorf("want one token request, got:\n%s", minted)
	}
}

// The account is replaced while operon is down, so only the token itself can tell.
func (c *twoClusters) deadTokenIsReplaced(t *testing.T) {
	c.operon.Stop(t)
	if err := c.dpu.Client.CoreV1().ServiceAccounts("fabric").Delete(t.Context(), "agent", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	successor := c.dpu.ApplyIn(t, "fabric", `{apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}}`)[0]
	c.operon.Restart(t)
	controlplane.Eventually(t, "the issued kubeconfig is the new account's", func() error {
		user, err := c.issuedUser(t, "agent")
		if err == nil && user.UID != string(successor.GetUID()) {
			return fmt.Errorf("it is that of %s", user.UID)
		}
		return err
	})
}

func (c *twoClusters) copyFollows(t *testing.T) {
	c.setPullSecret(t, "mirror", "first-password")
	c.awaitCopy(t, "mirror", "password", "first-password")
	c.setPullSecret(t, "mirror", "second-password")
	c.awaitCopy(t, "mirror", "password", "second-password")
	c.remove(t, "v1", "Secret", "mirror")
	awaitRemoval(t, c.dpu, "v1", "Secret", "mirror")
}

// To Helm a null unsets a default, while to server-side apply it often means nothing.
func (c *twoClusters) nullSurvives(t *testing.T) {
	applications := c.host.Resource(t, "argoproj.io/v1alpha1", "Application", "dpf-system")
	for _, want := range []string{`{"a":1,"b":null}`, `{"a":null,"b":2}`, `{"b":2}`, `{"b":null}`} {
		c.host.Apply(t, fmt.Sprintf(`
apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUService
metadata: {name: nulls}
spec:
  helmChart:
    source: {repoURL: "https://example.com", version: "1"}
    values: {limits: %s}`, want))
		controlplane.Eventually(t, "the Application has the values "+want, func() error {
			app, err := applications.Get(t.Context(), "east-nulls", metav1.GetOptions{})
			if err != nil {
				return err
			}
			limits, _, _ := unstructured.NestedFieldNoCopy(app.Object, "spec", "source", "helm", "valuesObject", "limits")
			if got, _ := json.Marshal(limits); string(got) != want {
				return fmt.Errorf("it has %s", got)
			}
			return nil
		})
	}
}

func (c *twoClusters) restartIsSilent(t *testing.T) {
	c.host.Quiet(t, "operon", restTime)
	since := time.Now()
	c.operon.Restart(t)
	controlplane.Eventually(t, "a pass reaches the DPU cluster", func() error {
		if len(c.dpu.Requests(t, "first-admin").Since(since).Reads()) == 0 {
			return fmt.Errorf("no read since %s", since)
		}
		return nil
	})
	c.host.Quiet(t, "operon", 2*time.Second)
	writes := append(c.host.Requests(t, "operon"), c.dpu.Requests(t, "first-admin")...).Since(since).Writes()
	// A new leader replaces the webhook's token, and tries the webhook out.
	writes = writes.Except("leases", "validatingwebhookconfigurations").Where(func(r controlplane.Request) bool { return !r.DryRun })
	if len(writes) > 0 {
		t.Errorf("writes after a restart:\n%s", writes)
	}
}

func (c *twoClusters) kubeconfigRotates(t *testing.T) {
	c.dpu.Apply(t, `
apiVersion: v1
kind: ServiceAccount
metadata: {name: second-admin}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: second-admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: second-admin, namespace: default}]`)
	second := c.dpu.ServiceAccount(t, "default", "second-admin")
	c.useKubeconfigOf(t, second)
	controlplane.Eventually(t, "operon reads with the new credentials", func() error {
		if len(c.dpu.Requests(t, second.Name).Reads()) == 0 {
			return errors.New("it has made no read")
		}
		return nil
	})
	c.setPullSecret(t, "mirror", "third-password")
	c.awaitCopy(t, "mirror", "password", "third-password")
	controlplane.Eventually(t, "the copy is written with the new credentials", func() error {
		if requests := c.dpu.Requests(t, second.Name); len(requests.Writes()) == 0 {
			return fmt.Errorf("no write among:\n%s", requests)
		}
		return nil
	})
}

func (c *twoClusters) clusterHangs(t *testing.T) {
	const stuck = 40 // more than a rule has workers
	since := time.Now()
	c.relay.hang()
	defer c.relay.resume()
	for i := range stuck {
		c.requestCredentials(t, fmt.Sprint("stuck-", i), "{name: east, namespace: dpf-system}")
	}
	c.requestCredentials(t, "local", "")
	asked := time.Now()
	c.awaitCondition(t, "DPUServiceCredentialRequest", "local", "Ready", "Success")
	c.issuedKubeconfig(t, "local")
	for i := range stuck {
		c.awaitCondition(t, "DPUServiceCredentialRequest", fmt.Sprint("stuck-", i), "ServiceAccountReconciled", "Error")
	}

	// Had the others held the workers, the host's token would have come after the first of them timed out.
	// That order shows nothing on a machine so slow that they were about to time out anyway.
	writes := c.host.Requests(t, "operon").Since(since).Writes()
	served := writes.Where(func(r controlplane.Request) bool { return r.Subresource == "token" })
	timedOut := writes.Where(func(r controlplane.Request) bool {
		return r.Subresource == "status" && strings.HasPrefix(r.Name, "stuck-")
	})
	if len(served) != 1 || len(timedOut) == 0 {
		t.Fatalf("want one token and some failures among:\n%s", writes)
	}
	t.Logf("the host's token came after %s, and the first timeout after %s", served[0].Time.Sub(asked), timedOut[0].Time.Sub(asked))
	if served[0].Time.After(timedOut[0].Time) && timedOut[0].Time.Sub(asked) > 3*time.Second {
		t.Error("the request for the host waited for those of the cluster that hangs")
	}

	c.relay.resume()
	for i := range stuck {
		c.awaitCondition(t, "DPUServiceCredentialRequest", fmt.Sprint("stuck-", i), "Ready", "Success")
	}
}

func (c *twoClusters) clusterIsDown(t *testing.T) {
	c.awaitCondition(t, "DPUService", "flows", "ApplicationPrereqsReconciled", "Success")
	since := time.Now()
	c.dpu.StopAPIServer()
	c.setPullSecret(t, "mirror", "fourth-password")
	c.awaitCondition(t, "DPUService", "flows", "ApplicationPrereqsReconciled", "Error")
	c.awaitCondition(t, "DPUService", "flows", "ApplicationsReconciled", "Success")
	c.nothingLeaks(t)

	c.dpu.StartAPIServer(t)
	c.awaitCopy(t, "mirror", "password", "fourth-password")
	c.awaitCondition(t, "DPUService", "flows", "ApplicationPrereqsReconciled", "Success")
	requests := append(c.host.Requests(t, "operon"), c.dpu.Requests(t, secondAdmin)...)
	lost := requests.Since(since).Where(func(r controlplane.Request) bool { return r.Verb == "delete" || r.Subresource == "token" })
	if len(lost) > 0 {
		t.Errorf("deletions and new tokens because of an outage:\n%s", lost)
	}
}

func (c *twoClusters) nothingLeaks(t *testing.T) {
	seen := map[string]string{"the log": c.operon.Logs(), "the metrics": c.operon.Metrics(t)}
	for kind, apiVersion := range map[string]string{"Event": "v1", "DPUService": dpuAPI, "DPUServiceCredentialRequest": dpuAPI} {
		list, err := c.host.Resource(t, apiVersion, kind, "").List(t.Context(), metav1.ListOptions{})
		if err != nil || len(list.Items) == 0 {
			t.Fatalf("no %s to look at: %v", kind, err)
		}
		text, err := json.Marshal(list)
		if err != nil {
			t.Fatal(err)
		}
		seen[kind+"s"] = string(text)
	}
	for where, text := range seen {
		for _, value := range c.confidential {
			if strings.Contains(text, value) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
				t.Errorf("%q is in %s", value, where)
			}
		}
	}
}

func (c *twoClusters) secretsAreSelected(t *testing.T) {
	reads := c.host.Requests(t, "operon").Where(func(r controlplane.Request) bool {
		return r.Resource == "secrets" && (r.Verb == "list" || r.Verb == "watch")
	})
	if len(reads) == 0 {
		t.Fatal("no list or watch of Secrets to look at")
	}
	for _, r := range reads {
		uri, err := url.Parse(r.URI)
		if err != nil {
			t.Fatal(err)
		}
		labels := uri.Query().Get("labelSelector")
		isNamed := strings.HasPrefix(uri.Query().Get("fieldSelector"), "metadata.name=")
		needsALabel := labels != "" && !strings.HasPrefix(labels, "!")
		if !isNamed && !needsALabel {
			t.Errorf("%s selects neither a name nor a label", r)
		}
	}
}

func (c *twoClusters) deletionCleansUp(t *testing.T) {
	c.remove(t, dpuAPI, "DPUServiceCredentialRequest", "agent")
	awaitRemoval(t, c.host, dpuAPI, "DPUServiceCredentialRequest", "agent")
	awaitRemoval(t, c.dpu, "v1", "ServiceAccount", "agent")
	awaitRemoval(t, c.host, "v1", "Secret", "agent")

	c.remove(t, dpuAPI, "DPUService", "flows")
	c.awaitCondition(t, "DPUService", "flows", "ApplicationsReconciled", "AwaitingDeletion")
	applications := c.host.Resource(t, "argoproj.io/v1alpha1", "Application", "dpf-system")
	uninstalled := []byte(`{"metadata": {"finalizers": null}}`)
	if _, err := applications.Patch(t.Context(), "east-flows", "application/merge-patch+json", uninstalled, metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	awaitRemoval(t, c.host, dpuAPI, "DPUService", "flows")
	awaitRemoval(t, c.dpu, "v1", "Secret", "registry")
	if _, err := c.host.Client.CoreV1().Secrets("fabric").Get(t.Context(), "registry", metav1.GetOptions{}); err != nil {
		t.Errorf("the copy's source: %v", err)
	}
}

func (c *twoClusters) applySample(t *testing.T, file string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(controlplane.Root(t), "examples/samples/dpu", file))
	if err != nil {
		t.Fatal(err)
	}
	c.host.Apply(t, string(text))
}

// useKubeconfigOf makes operon reach the DPU cluster as this user, through the relay.
func (c *twoClusters) useKubeconfigOf(t *testing.T, user controlplane.User) {
	t.Helper()
	file, err := os.ReadFile(user.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(file), c.dpu.Config.Host, "https://"+c.relay.addr())
	c.confidential = append(c.confidential, text)
	if key := user.Config.KeyData; len(key) > 0 {
		firstLine := strings.Split(string(key), "\n")[1]
		c.confidential = append(c.confidential, string(key), firstLine)
	} else {
		c.confidential = append(c.confidential, user.Config.BearerToken)
	}
	c.host.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: east-admin, namespace: dpf-system}, stringData: {admin.conf: %q}}`, text))
}

func (c *twoClusters) issuedKubeconfig(t *testing.T, name string) []byte {
	t.Helper()
	secret, err := c.host.Client.CoreV1().Secrets("fabric").Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	text := secret.Data["kubeconfig"]
	file, err := clientcmd.Load(text)
	if err != nil || file.AuthInfos[name] == nil {
		t.Fatalf("Secret %s holds no kubeconfig for %s: %v", name, name, err)
	}
	c.confidential = append(c.confidential, string(text), file.AuthInfos[name].Token)
	return text
}

// issuedUser asks the server whom a request's kubeconfig stands for.
func (c *twoClusters) issuedUser(t *testing.T, name string) (authenticationv1.UserInfo, error) {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(c.issuedKubeconfig(t, name))
	if err != nil {
		t.Fatal(err)
	}
	review, err := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().
		Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	return review.Status.UserInfo, nil
}

func (c *twoClusters) setPullSecret(t *testing.T, name, password string) {
	t.Helper()
	c.confidential = append(c.confidential, password)
	c.host.ApplyIn(t, "fabric", fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %s, labels: {dpu.nvidia.com/image-pull-secret: ""}}
stringData: {password: %s}`, name, password))
}

func (c *twoClusters) requestCredentials(t *testing.T, name, target string) {
	t.Helper()
	if target != "" {
		target = "targetCluster: " + target
	}
	c.host.ApplyIn(t, "fabric", fmt.Sprintf(`
apiVersion: svc.dpu.nvidia.com/v1alpha1
kind: DPUServiceCredentialRequest
metadata: {name: %[1]s}
spec:
  type: kubeconfig
  serviceAccount: {name: %[1]s, namespace: fabric}
  secret: {name: %[1]s, namespace: fabric}
  %[2]s`, name, target))
}

func (c *twoClusters) remove(t *testing.T, apiVersion, kind, name string) {
	t.Helper()
	if err := c.host.Resource(t, apiVersion, kind, "fabric").Delete(t.Context(), name, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
}

// awaitCondition returns the condition's message.
func (c *twoClusters) awaitCondition(t *testing.T, kind, name, conditionType, reason string) (message string) {
	t.Helper()
	client := c.host.Resource(t, dpuAPI, kind, "fabric")
	controlplane.Eventually(t, fmt.Sprintf("%s of %s %s has the reason %s", conditionType, kind, name, reason), func() error {
		obj, err := client.Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
		for _, item := range conditions {
			condition, _ := item.(map[string]any)
			if condition["type"] == conditionType && condition["reason"] == reason {
				message, _ = condition["message"].(string)
				return nil
			}
		}
		return fmt.Errorf("conditions are %v", conditions)
	})
	return message
}

func (c *twoClusters) awaitCopy(t *testing.T, name, key, want string) {
	t.Helper()
	controlplane.Eventually(t, "the DPU cluster has a copy of Secret "+name, func() error {
		secret, err := c.dpu.Client.CoreV1().Secrets("fabric").Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && string(secret.Data[key]) != want {
			return fmt.Errorf("%s is %q, want %q", key, secret.Data[key], want)
		}
		return err
	})
}

func awaitRemoval(t *testing.T, plane *controlplane.Plane, apiVersion, kind, name string) {
	t.Helper()
	client := plane.Resource(t, apiVersion, kind, "fabric")
	controlplane.Eventually(t, kind+" "+name+" is gone", func() error {
		if _, err := client.Get(t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("get it: %v, want NotFound", err) //nolint:errorlint // err is nil while it exists
		}
		return nil
	})
}
