package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/operon-dev/operon/test/internal/operon"
)

// BenchmarkRehearsal compares a restart on a fleet of 5,000 web apps, until each has had
// its pass, with the rehearsal of a revision that would delete a child of each and restart its pods.
func BenchmarkRehearsal(b *testing.B) {
	for b.Loop() {
		rehearse(b, int(5000**scale))
	}
	b.ReportMetric(0, "ns/op")
}

func rehearse(b *testing.B, size int) {
	plane, dir := webApp.start(b)
	namespace := plane.Namespace(b)
	files := operon.ReadFiles(b, dir)
	mount := b.TempDir()
	operon.Mount(b, mount, files)
	instance := operon.Run(b, operon.Options{Kubeconfig: plane.Kubeconfig, Rules: []string{mount}})
	await := func(least int, metric string, labels ...string) {
		for instance.Metric(b, metric, labels...) < float64(least) {
			time.Sleep(50 * time.Millisecond)
		}
	}

	create(b, plane, namespace, webApp.fleet(b, size, namespace))
	await(webApp.writes*size, "operon_writes_total")
	instance.Stop(b)

	began := time.Now()
	instance.Restart(b)
	await(size, "operon_passes_total")
	restart := time.Since(began)
	restartPeak := peakMiB(b, instance.PID())

	files["webapp.yaml"] = strings.NewReplacer("- name: account\n", "- name: account\n    when: false\n", "- name: app\n", "- name: main\n").Replace(files["webapp.yaml"])
	began = time.Now()
	operon.Mount(b, mount, files)
	await(1, "operon_bundle_state", `state="Held"`)
	b.ReportMetric(time.Since(began).Seconds(), "rehearsal-s")
	b.ReportMetric(restart.Seconds(), "restart-s")
	b.ReportMetric(peakMiB(b, instance.PID()), "rehearsal-MiB")
	b.ReportMetric(restartPeak, "restart-MiB")
}
