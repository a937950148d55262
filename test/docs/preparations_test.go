package docs

import (
	"path/filepath"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
	"github.com/operon-dev/operon/test/internal/manual"
)

// preparations give the reader what a page's text takes for granted, just before the block that needs it.
var preparations = map[place]func(*testing.T, *manual.Shell){
	{"README.md", "operon", 2}:                                        withBinary,
	{"docs/adopting.md", "from-a-pull-request-to-production", 1}:      withPlatformRepository,
	{"docs/bundles/distributed-compute.md", "distributed-compute", 2}: withEmptyCluster,
	{"docs/bundles/gpu-sharing.md", "gpu-sharing", 1}:                 withEmptyCluster,
	{"docs/bundles/inventory.md", "inventory", 1}:                     withEmptyCluster,
	{"docs/bundles/kuberay.md", "kuberay", 1}:                         withEmptyCluster,
	{"docs/commands.md", "eval", 1}:                                   withPod,
	{"docs/endpoints.md", "serving", 1}:                               withDeployment,
	{"docs/install.md", "kustomize", 1}:                               besideTheCheckout,
	{"docs/tutorial.md", "run-it", 1}:                                 withWorkingDeployments,
}

// withEmptyCluster gives a cluster that lacks even operon's namespace, as a newcomer's does.
func withEmptyCluster(t *testing.T, shell *manual.Shell) {
	shell.Connect(t, controlplane.Start(t))
	// No controller runs that would finish the deletion.
	shell.Run(t, `kubectl delete namespace operon-system --wait=false
		echo '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "operon-system"}}' |
			kubectl replace --validate=false --raw /api/v1/namespaces/operon-system/finalize -f -
		test -z "$(kubectl get namespace operon-system --ignore-not-found)"`)
}

// withBinary leaves what `make build` does, and gives a cluster.
func withBinary(t *testing.T, shell *manual.Shell) {
	shell.Run(t, `mkdir bin && ln -s "$(command -v operon)" bin/operon`)
	withEmptyCluster(t, shell)
}

// besideTheCheckout moves to an empty folder, and gives a cluster.
func besideTheCheckout(t *testing.T, shell *manual.Shell) {
	shell.Run(t, "mkdir ../production")
	shell.Dir = filepath.Join(shell.Dir, "../production")
	withEmptyCluster(t, shell)
}

// withPlatformRepository gives an overlay with its stories and parameters, and a cluster in which its base runs.
func withPlatformRepository(t *testing.T, shell *manual.Shell) {
	shell.Connect(t, controlplane.Start(t))
	shell.Run(t, `cp -R examples/ray-platform acme
		sed -i.bak 's/^name: ray-platform$/name: acme/' acme/bundle.yaml
		echo 'acme: {shipper: "example.com/shipper:4"}' > production.yaml
		operon manifests --rules builtin:distributed-compute --only crds | kubectl apply --server-side -f -`)
	shell.Setenv("REVISION", shell.Run(t, `operon lint acme builtin:distributed-compute --params production.yaml |
		sed -n 's/^distributed-compute: revision //p'`))
	shell.Follow(t, manual.Block{Script: "operon run --rules builtin:distributed-compute --webhook-url https://127.0.0.1:9443"})
}

func withPod(t *testing.T, shell *manual.Shell) {
	shell.Connect(t, controlplane.Shared(t))
	shell.Run(t, "kubectl run web --image example.com/web")
}

// withDeployment gives operon's Deployment, which has no pods here.
func withDeployment(t *testing.T, shell *manual.Shell) {
	shell.Connect(t, controlplane.Shared(t))
	shell.Run(t, "operon manifests --rules examples/webapp --only controller | kubectl apply --server-side -f -")
}

func withWorkingDeployments(t *testing.T, shell *manual.Shell) {
	plane := controlplane.Shared(t)
	shell.Connect(t, plane)
	rollOutDeployments(t, plane)
}
