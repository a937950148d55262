//go:build linux && jobs

package jobs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/operon-dev/operon/test/internal/node"
)

// startSample starts a sample of distributed-compute, as the file of its name in testdata changes it. That file also has
// the pod named client. The pod named stranger has no labels.
func startSample(t *testing.T, name string, images map[string]node.Image, args ...string) *node.Node {
	t.Helper()
	images["example.com/stranger"] = node.Image{Env: []string{"PATH=/usr/bin:/bin"}}
	return start(t, images, append([]string{
		"--rules", "rules/bundles/distributed-compute",
		"-f", "examples/samples/distributed-compute/" + name + ".yaml",
		"-f", "test/jobs/testdata/" + name + ".yaml",
		"-f", "test/jobs/testdata/stranger.yaml",
	}, args...)...)
}

func TestRay(t *testing.T) {
	n := startSample(t, "ray", map[string]node.Image{"docker.io/rayproject/ray:2.54.0": rayImage(t)})

	expectOutput(t, n.Pod("client").Exec("python", "-c", testdata(t, "ray.py")), "499500 on demo-ray-worker-0")
	expectReach(t, n, "client", "demo-ray-head-0", 8265, true)
	expectReach(t, n, "client", "demo-ray-head-0", 6379, false)
	expectReach(t, n, "stranger", "demo-ray-head-0", 10001, false)
}

func TestDask(t *testing.T) {
	image, _ := frameworkImage(t, "dask")
	n := startSample(t, "dask", map[string]node.Image{"ghcr.io/dask/dask:2026.7.1": image})

	expectOutput(t, n.Pod("client").Exec("python", "-c", testdata(t, "dask.py")), "499500", "held the lock on demo-dask-worker-0")
	expectReach(t, n, "stranger", "demo-dask-scheduler-0", 8786, false)
	expectReach(t, n, "demo-dask-worker-0", "client", 8899, true)
	expectReach(t, n, "stranger", "client", 8888, false)
}

func TestSpark(t *testing.T) {
	image, prefix := frameworkImage(t, "spark")
	// Apache's image has Spark in /opt/spark and the user 185. Its entry point runs the arguments.
	image.Env = append(image.Env, "SPARK_HOME=/opt/spark", "JAVA_HOME="+prefix+"/lib/jvm")
	image.Files["/etc/passwd"] += "spark:*:185:185::/nonexistent:/bin/sh\n"
	image.User = 185
	for _, folder := range []string{"bin", "jars", "python"} {
		image.Folders["/opt/spark/"+folder] = filepath.Join(prefix, "lib/python3.12/site-packages/pyspark", folder)
	}
	n := startSample(t, "spark", map[string]node.Image{"docker.io/apache/spark:4.1.2": image})

	expectOutput(t, n.Pod("client").Exec("python", "-c", testdata(t, "spark.py")),
		"499500 on demo-spark-worker-0",
		"the worker offers 1536 MiB",
		`{"spark.test.a b": "=1\nspark.authenticate true", "spark.test.folder": "C:\\", "spark.test.last": "é"}`)
	expectReach(t, n, "stranger", "demo-spark-master-0", 7077, false)
	expectReach(t, n, "stranger", "client", 4041, false)
}

func TestMPI(t *testing.T) {
	image, _ := frameworkImage(t, "mpi")
	image.Files["/etc/passwd"] += "domino:*:12574:12574::/tmp:/bin/bash\n"
	image.Files["/etc/profile"] = "" // the host's would replace PATH
	image.Files["/opt/domino/rsync/bin/rsync-start.sh"] = testdata(t, "rsync-start.sh")
	image.Files["/etc/ssh/client_config"] = testdata(t, "ssh_config")
	tools := node.Image{
		Env:   []string{"PATH=/usr/bin:/bin"},
		Files: map[string]string{"/root/worker-utils.tgz": archive(t, "opt/domino/mpi-cluster/bin/mpi-worker-start.sh", testdata(t, "mpi-worker-start.sh"))},
	}

	for _, policies := range []bool{true, false} {
		t.Run(fmt.Sprint("policies=", policies), func(t *testing.T) {
			images := map[string]node.Image{"docker.io/horovod/horovod:0.22.1": image, "example.com/init": tools, "example.com/sync": image}
			n := startSample(t, "mpi", images, "-f", mpiSettings(t, policies),
				"--set", "distributed-compute.mpiInitImage=example.com/init",
				"--set", "distributed-compute.mpiSyncImage=example.com/sync")

			out := n.Pod("client").Exec("mpirun", "--hostfile", "/etc/mpi/hostfile", "--map-by", "ppr:1:node",
				"--mca", "plm_ssh_args", "-F /etc/ssh/client_config", "python", "-c", testdata(t, "mpi.py"))
			expectOutput(t, out, "499500 on demo-mpi-worker-0 demo-mpi-worker-1")
			expectReach(t, n, "stranger", "demo-mpi-worker-0", 2222, !policies)
			expectReach(t, n, "stranger", "client", 8888, !policies)
		})
	}
}

// mpiSettings writes a file that gives the sample a new key pair, and turns its policies on or off.
func mpiSettings(t *testing.T, policies bool) string {
	t.Helper()
	public, private, keyErr := ed25519.GenerateKey(nil)
	authorized, publicErr := ssh.NewPublicKey(public)
	block, privateErr := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(keyErr, publicErr, privateErr); err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(map[string][]byte{"ssh-publickey": ssh.MarshalAuthorizedKey(authorized), "ssh-privatekey": pem.EncodeToMemory(block)})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "settings.yaml")
	text := fmt.Sprintf(`apiVersion: v1
kind: Secret
metadata: {name: demo-ssh}
data: %s
---
apiVersion: distributed-compute.dominodatalab.com/v1alpha1
kind: MPICluster
metadata: {name: demo}
spec: {networkPolicy: {enabled: %t}}
`, data, policies)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// archive returns a .tgz of one script.
func archive(t *testing.T, name, script string) string {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	headerErr := files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(script))})
	_, err := files.Write([]byte(script))
	if err := errors.Join(headerErr, err, files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}
