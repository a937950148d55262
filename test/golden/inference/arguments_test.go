package inference

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A mode is one way in which the bundle launches a worker across three nodes of four GPUs each.
type mode struct {
	backend, executor string
	// spellings are arguments that each call for this mode.
	spellings []string
	// leader and follower are what the bundle adds, with L for the leader's address and 2 as the follower's rank.
	// A follower that runs no engine has none.
	leader, follower string
}

const (
	mpFlags       = "--distributed-executor-backend mp --nnodes 3 --master-addr L --master-port 29500 --node-rank "
	parallelFlags = "--data-parallel-hybrid-lb --data-parallel-size-local 4 --data-parallel-start-rank %d " +
		"--data-parallel-address L --data-parallel-rpc-port 13445"
)

var largeEngine = []string{"--tensor-parallel-size 12", "--tensor-parallel-size=12", "-tp 12", "-tp 4 -pp=3", "--tensor_parallel_size $(TP)"}

var modes = []mode{
	{
		backend: "sglang", executor: "mp", spellings: []string{"--tp 12", "--sglang-port 80"},
		leader:   "--dist-init-addr L:29500 --nnodes 3 --node-rank 0",
		follower: "--dist-init-addr L:29500 --nnodes 3 --node-rank 2",
	},
	{backend: "vllm", executor: "mp", spellings: largeEngine, leader: mpFlags + "0", follower: mpFlags + "2 --headless"},
	{backend: "vllm", executor: "ray", spellings: largeEngine, leader: "--distributed-executor-backend ray"},
	{backend: "vllm", executor: "mp", spellings: []string{"--enable-elastic-ep"}},
	{
		backend: "vllm", executor: "mp", spellings: []string{"--data-parallel-size 12", "-dp=12"},
		leader: fmt.Sprintf(parallelFlags, 0), follower: fmt.Sprintf(parallelFlags, 8),
	},
	{backend: "trtllm", executor: "mp", spellings: []string{"--tensor-parallel-size 12"}},
}

// fragments are what arguments are made of. A shell that acted on one would only print or fail.
var fragments = []string{
	"", "a", "é", " ", "\t", "\n", "'", `"`, `\`, "`", "$", "$$", "$1", "$@", "$HOME", "${HOME}", "$(MODEL)", "$$(MODEL)",
	"$(UNSET)", "$((1+1))", "|", "&", ";", "(", ")", "[", "]", "{a,b}", "*", "?", "~", "#", "!", "=", ":", "<|im_end|>",
	"vllm", "sglang", "python3 x",
}

// model is the value of $(MODEL), which no quoting of the reference survives.
const model = `it's "m1" $HOME \`

func randomArguments(random *rand.Rand) []string {
	arguments := make([]string, 1+random.IntN(5))
	for i := range arguments {
		for range 1 + random.IntN(3) {
			arguments[i] += fragments[random.IntN(len(fragments))]
		}
	}
	return arguments
}

// written returns a container that runs the words, in one of the ways that users write one.
func written(random *rand.Rand, words []string) corev1.Container {
	if random.IntN(2) == 0 {
		split := 1 + random.IntN(3)
		return corev1.Container{Command: words[:split], Args: words[split:]}
	}
	script := strings.Join(words[:3], " ")
	for _, word := range words[3:] {
		// In a script it is the user who must keep the kubelet's value out of the shell's way.
		word = strings.ReplaceAll(word, "(MODEL)", "(TP)")
		if !strings.HasPrefix(word, "-") {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		script += []string{" ", " \\\n  "}[random.IntN(2)] + word
	}
	return corev1.Container{Command: []string{"sh", "-c"}, Args: []string{script + "\necho vllm and sglang have ended"}}
}

// The reference is the user's own container on one node: across nodes its program must get the same, and the mode's flags.
func TestArgumentsArriveAsWritten(t *testing.T) {
	for seed, files := range [][]string{onLWS, onGrove} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		c := newCluster(t, files...)
		n := recordingNode(t)
		for i := range 5 * len(modes) {
			m := modes[i%len(modes)]
			spelling := strings.Fields(m.spellings[random.IntN(len(m.spellings))])
			given := written(random, slices.Concat([]string{"python3", "-m", "dynamo." + m.backend}, spelling, randomArguments(random)))
			g := launchAs(c, m, given)

			want := n.engineArguments(given)
			checkArguments(t, given, n.engineArguments(g.leader.Containers[0]), want, m.leader)
			if m.follower != "" {
				checkArguments(t, given, n.engineArguments(g.follower.Containers[0]), want, m.follower)
			}
		}
	}
}

// launchAs returns the pods of a graph whose one worker runs given.
func launchAs(c *cluster, m mode, given corev1.Container) group {
	given.Image = "engine"
	given.Env = []corev1.EnvVar{{Name: "TP", Value: "12"}}
	main, err := json.Marshal(given)
	c.must(err)
	c.apply(fmt.Sprintf(`
apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeployment
metadata: {name: g, namespace: llm, annotations: {nvidia.com/vllm-distributed-executor-backend: %s}}
spec:
  services:
    W: {componentType: worker, multinode: {nodeCount: 3}, resources: {limits: {gpu: "4"}}, extraPodSpec: {mainContainer: %s}}`,
		m.executor, main))
	g := podsOf(c)
	c.must(c.client.Resource(graphs).Namespace("llm").Delete(c.t.Context(), "g", metav1.DeleteOptions{}))
	c.must(c.Settle())
	return g
}

// recordingNode is a follower of rank 2 on either path. Its python3 records the arguments of an engine.
func recordingNode(t *testing.T) *node {
	n := withMPI(groveNode(t))
	n.env["LWS_LEADER_ADDRESS"] = groveLeader
	n.env["LWS_WORKER_INDEX"] = "2"
	n.env["MODEL"] = model
	n.env["TP"] = "12"
	n.standIn("bin/getent", "")
	n.file("bin/python3", fmt.Sprintf("#!/bin/sh\n[ \"$1\" != -m ] || printf '%%s\\0' \"$@\" >'%s/engine.words'", n.dir))
	return n
}

func (n *node) engineArguments(c corev1.Container) []string {
	n.t.Helper()
	n.file("engine.words", "")
	if out, err := n.command(c).CombinedOutput(); err != nil {
		n.t.Fatalf("%q ended with %v\n%s", slices.Concat(c.Command, c.Args), err, out)
	}
	text, err := os.ReadFile(n.dir + "/engine.words")
	if err != nil || len(text) == 0 {
		n.t.Fatalf("%q started no engine (%v)", slices.Concat(c.Command, c.Args), err)
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}

// checkArguments wants the flags in one run, somewhere after the module and never between a flag and its number.
func checkArguments(t *testing.T, given corev1.Container, got, want []string, flags string) {
	t.Helper()
	added := strings.Fields(strings.ReplaceAll(flags, "L", groveLeader))
	for at := 2; at <= len(want); at++ {
		partsAFlag := at < len(want) && slices.Contains([]string{"12", "80"}, want[at])
		if !partsAFlag && slices.Equal(got, slices.Concat(want[:at], added, want[at:])) {
			return
		}
	}
	t.Errorf("%q\ngave the engine %q\nwant           %q\nwith %q", slices.Concat(given.Command, given.Args), got, want, added)
}
