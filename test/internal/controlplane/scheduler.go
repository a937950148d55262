package controlplane

import "testing"

// StartScheduler runs kube-scheduler, with any further flags, until the test ends.
func (p *Plane) StartScheduler(t testing.TB, flags ...string) {
	t.Helper()
	argv := []string{Program(t, "kube-scheduler"), "--kubeconfig=" + p.Kubeconfig, "--leader-elect=false", "--secure-port=0"}
	scheduler := p.spawn(t, append(argv, flags...)...)
	t.Cleanup(scheduler.Kill)
}
