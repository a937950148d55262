package controlplane

import (
	"strings"
	"testing"
)

// StartControllers runs these controllers of kube-controller-manager until the test ends.
func (p *Plane) StartControllers(t testing.TB, names ...string) {
	t.Helper()
	manager := p.spawn(t, Program(t, "kube-controller-manager"), "--kubeconfig="+p.Kubeconfig,
		"--controllers="+strings.Join(names, ","), "--leader-elect=false", "--secure-port=0")
	t.Cleanup(manager.Kill)
}
