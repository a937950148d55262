package controlplane

import "testing"

// StartScheduler runs kube-scheduler until the test ends.
func (p *Plane) StartScheduler(t testing.TB) {
	t.Helper()
	scheduler := p.spawn(t, Program(t, "kube-scheduler"), "--kubeconfig="+p.Kubeconfig, "--leader-elect=false", "--secure-port=0")
	t.Cleanup(scheduler.Kill)
}
