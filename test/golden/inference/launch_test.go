package inference

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// awkward is an argument that a shell would split and expand.
const awkward = `{"path": "$HOME\n", "run": "` + "`id`" + `"}`

type group struct {
	leader, follower corev1.PodSpec
	waitScript       string
}

type leaderWorkerSet struct {
	Spec struct {
		LeaderWorkerTemplate struct{ LeaderTemplate, WorkerTemplate corev1.PodTemplateSpec }
	}
}

type cliqueSet struct {
	Spec struct{ Template struct{ Cliques []clique } }
}

type clique struct {
	Spec struct{ PodSpec corev1.PodSpec }
}

func only[T any](c *cluster, resource schema.GroupVersionResource) T {
	found := list[T](c, resource)
	if len(found) != 1 {
		c.t.Fatalf("there are %d %s, want 1", len(found), resource.Resource)
	}
	return found[0]
}

// launch renders a worker on three nodes of four GPUs each, with the APIs in files.
func launch(t *testing.T, files []string, backend, args string) group {
	c := newCluster(t, files...)
	c.apply(graphHead + fmt.Sprintf(`
spec:
  services:
    W:
      componentType: worker
      multinode: {nodeCount: 3}
      resources: {limits: {gpu: "4"}}
      envs: [{name: MINE, value: x}]
      extraPodSpec:
        mainContainer: {image: engine, command: [python3, -m, dynamo.%s], args: [%q, %s]}`, backend, awkward, args))
	return podsOf(c)
}

// podsOf returns those of the cluster's one multinode worker.
func podsOf(c *cluster) (g group) {
	if c.onGrove {
		cliques := only[cliqueSet](c, cliqueSets).Spec.Template.Cliques
		g.leader, g.follower = cliques[0].Spec.PodSpec, cliques[1].Spec.PodSpec
	} else {
		templates := only[leaderWorkerSet](c, leaderWorkerSets).Spec.LeaderWorkerTemplate
		g.leader, g.follower = templates.LeaderTemplate.Spec, templates.WorkerTemplate.Spec
	}
	g.waitScript = only[corev1.ConfigMap](c, configMaps).Data["wait-for-leader.py"]
	return g
}

var (
	onLWS   = []string{"apis/lws.yaml", "apis/volcano.yaml"}
	onGrove = []string{"apis/grove.yaml"}
)

func lwsNode(t *testing.T, leader string) *node {
	return newNode(t, map[string]string{"LWS_LEADER_ADDRESS": leader, "LWS_WORKER_INDEX": "2"})
}

// groveLeader is the address of the leader of a groveNode.
const groveLeader = "g-0-w-ldr-0.svc.invalid"

func groveNode(t *testing.T) *node {
	return newNode(t, map[string]string{
		"GROVE_PCSG_NAME": "g", "GROVE_PCSG_INDEX": "0", "GROVE_HEADLESS_SERVICE": "svc.invalid", "GROVE_PCLQ_POD_INDEX": "1",
	})
}

var words = strings.Fields

func TestElasticLeaderServesOnceRayListens(t *testing.T) {
	leader := launch(t, onLWS, "vllm", "--enable-elastic-ep").leader.Containers[0]
	n := lwsNode(t, "127.0.0.1")
	port, open := n.port("6379")
	n.hurry(100)
	n.giveUp(leader, "engine")
	if looks := len(n.args("date")); looks != 4 {
		t.Errorf("it gave up after %d seconds, want 300", (looks-1)*100)
	}

	open()
	n.run(leader)
	n.wantArgs("ray", words("start --head --port="+port))
	n.wantArgs("engine", []string{awkward, "--enable-elastic-ep"})
}

func TestElasticFollowerJoinsOnceTheLeaderIsLive(t *testing.T) {
	follower := launch(t, onLWS, "vllm", "--enable-elastic-ep").follower.Containers[0]
	var asked atomic.Int32
	leader := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) <= 4 || r.URL.Path != "/live" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer leader.Close()
	n := lwsNode(t, "127.0.0.1")
	n.moves = append(n.moves, "9090", portOf(leader))
	n.hurry(3600)
	n.giveUp(follower, "ray")
	if hours := asked.Load(); hours != 3 {
		t.Errorf("it gave up after %d hours, want 3", hours)
	}

	n.run(follower)
	n.wantArgs("ray", words("start --address=127.0.0.1:6379 --block"))
}

func portOf(s *httptest.Server) string { return fmt.Sprint(s.Listener.Addr().(*net.TCPAddr).Port) }

// waitingFollower returns a node that has the wait script, and the init container that runs it.
func waitingFollower(t *testing.T) (*node, corev1.Container) {
	g := launch(t, onLWS, "vllm", `--tensor-parallel-size, "12"`)
	n := lwsNode(t, "127.0.0.1")
	n.file("scripts/wait-for-leader.py", strings.Replace(n.moved(g.waitScript), "sleep(3)", "sleep(0.02)", 1))
	return n, g.follower.InitContainers[0]
}

func TestFollowerWaitsForARunningLeaderAndItsPort(t *testing.T) {
	var pod atomic.Value
	pod.Store(`{"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}, "status": {"phase": "Running"}}`)
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := fmt.Sprint(r.URL.Path, " ", r.FormValue("fieldSelector"), " ", r.Header.Get("Authorization"))
		if want := "/api/v1/namespaces/llm/pods status.podIP=127.0.0.1 Bearer test"; got != want {
			t.Errorf("the API was asked %q, want %q", got, want)
		}
		_, _ = fmt.Fprintf(w, `{"items": [%s]}`, pod.Load())
	}))
	defer api.Close()

	n, wait := waitingFollower(t)
	n.env["KUBERNETES_SERVICE_HOST"], n.env["KUBERNETES_SERVICE_PORT"] = "127.0.0.1", portOf(api)
	const account = "var/run/secrets/kubernetes.io/serviceaccount/"
	n.file(account+"namespace", "llm")
	n.file(account+"token", "test")
	n.file(account+"ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})))
	_, open := n.port("29500")

	cmd := n.command(wait)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	readUntil := func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			} else if strings.Contains(lines.Text(), "cannot ask") {
				break
			}
		}
		t.Fatalf("the script said %q, want %q", lines.Text(), text)
	}
	readUntil("its pod is not running")
	pod.Store(`{"metadata": {}, "status": {"phase": "Running"}}`)
	readUntil("refused")
	open()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestFollowerThatCannotAskTheAPIGoesByThePort(t *testing.T) {
	n, wait := waitingFollower(t)
	_, open := n.port("29500")
	open()
	if out, err := n.command(wait).CombinedOutput(); err != nil || !strings.Contains(string(out), "only its port counts") {
		t.Errorf("the script ended with %v and %q, want it to go by the port", err, out)
	}
}

// withMPI gives a node a key pair, and an mpirun that runs what follows its options.
func withMPI(n *node) *node {
	n.file("ssh-pk/private.key", "private")
	n.file("ssh-pk/private.key.pub", "public")
	n.standIn("bin/mpirun", `until [ "$1" = bash ]; do shift; done; exec "$@"`)
	n.standIn("bin/trtllm-llmapi-launch", `exec "$@"`)
	return n
}

func wantKeysInstalled(n *node) {
	n.t.Helper()
	for file, want := range map[string]string{"id_rsa": "private", "authorized_keys": "public", "config": "Port 2222"} {
		path := n.env["HOME"] + "/.ssh/" + file
		text, _ := os.ReadFile(path)
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(string(text), want) {
			n.t.Errorf("%s holds %q (%v), want %q and mode 0600", file, text, err, want)
		}
	}
}

func TestTensorRTLeaderWaitsForItsFollowersNames(t *testing.T) {
	leader := launch(t, onLWS, "trtllm", `"it's"`).leader.Containers[0]
	n := withMPI(lwsNode(t, "w-0.w.invalid"))
	n.hurry(100)
	n.standIn("bin/getent", `[ "$2" = w-0-1.w.invalid ]`)
	n.giveUp(leader, "mpirun")

	n.standIn("bin/getent", "")
	n.run(leader)
	wantKeysInstalled(n)
	n.wantArgs("mpirun",
		words("--oversubscribe -n 12 -H w-0.w.invalid,w-0-1.w.invalid,w-0-2.w.invalid --mca pml ob1"),
		[]string{"plm_rsh_args", "-p 2222 -o StrictHostKeyChecking=no -i " + n.env["HOME"] + "/.ssh/id_rsa"},
		words("-x MINE"), words("-x HF_TOKEN"), words("-x OMPI_MCA_orte_keep_fqdn_hostnames"))
	n.wantArgs("engine", []string{awkward, "it's"})
	if first := n.args("mpirun")[0]; first != "--oversubscribe" {
		t.Errorf("mpirun starts with %q for a user other than root", first)
	}
}

func TestTensorRTLeaderOnGroveRunsAsRoot(t *testing.T) {
	n := withMPI(groveNode(t))
	n.standIn("bin/id", "echo 0")
	n.run(launch(t, onGrove, "trtllm", "--last").leader.Containers[0])
	n.wantArgs("mpirun", words("--allow-run-as-root"), words("-H g-0-w-ldr-0.svc.invalid,g-0-w-wkr-0.svc.invalid,g-0-w-wkr-1.svc.invalid"))
	n.wantArgs("engine", []string{awkward, "--last"})
}

func TestTensorRTFollowerServesSSHWithKeysOnly(t *testing.T) {
	follower := launch(t, onLWS, "trtllm", "--last").follower.Containers[0]
	n := withMPI(lwsNode(t, "w-0.w.invalid"))
	n.standIn("usr/sbin/sshd", "")
	n.standIn("bin/ssh-keygen", `shift $(($# - 1)); [ ! -e "$1" ] && touch "$1"`)
	n.run(follower)
	n.run(follower) // as after a restart of the container
	wantKeysInstalled(n)
	ssh := n.env["HOME"] + "/.ssh/"
	n.wantArgs("ssh-keygen", []string{"-f", ssh + "host_ed25519"})
	n.wantArgs("sshd", words("-D"), words("-p 2222"), []string{"-h", ssh + "host_ed25519"},
		[]string{"AuthorizedKeysFile=" + ssh + "authorized_keys"}, words("AuthenticationMethods=publickey"))
}
