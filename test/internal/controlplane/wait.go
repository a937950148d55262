package controlplane

import (
	"testing"
	"time"
)

// Patience is how long a wait lasts before it fails. It allows for a loaded machine.
const Patience = 2 * time.Minute

// Eventually calls check until it returns nil. After Patience it fails the test with the last error.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	Within(t, Patience, what, check)
}

// Within is Eventually with a patience of its own.
func Within(t testing.TB, patience time.Duration, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", patience, what, err)
		}
		time.Sleep(pause)
	}
}

// Consistently fails the test if check returns an error at any time during d.
func Consistently(t testing.TB, what string, d time.Duration, check func() error) {
	t.Helper()
	for end := time.Now().Add(d); ; time.Sleep(100 * time.Millisecond) {
		last := time.Now().After(end)
		if err := check(); err != nil {
			t.Fatalf("%s did not hold: %v", what, err)
		}
		if last {
			return
		}
	}
}
