package bench

import (
	"testing"

	"github.com/prometheus/procfs"
)

func processOf(b *testing.B, pid int) procfs.Proc {
	process, err := procfs.NewProc(pid)
	if err != nil {
		b.Skipf("CPU and memory are read from /proc: %v", err)
	}
	return process
}

// cpuSeconds returns the CPU time that some processes have used.
func cpuSeconds(b *testing.B, pids ...int) (seconds float64) {
	for _, pid := range pids {
		stat, err := processOf(b, pid).Stat()
		if err != nil {
			b.Fatal(err)
		}
		seconds += stat.CPUTime()
	}
	return seconds
}

// peakMiB returns a process's highest resident size.
func peakMiB(b *testing.B, pid int) float64 {
	status, err := processOf(b, pid).NewStatus()
	if err != nil {
		b.Fatal(err)
	}
	return float64(status.VmHWM) / (1 << 20)
}
