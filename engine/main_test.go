package engine_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/operon-dev/operon/engine/internal/watch"
)

// TestMain fails the package if anything changes a cached object, or leaves a goroutine behind.
func TestMain(m *testing.M) {
	watch.DetectMutations(func(err error) { panic(err) })
	goleak.VerifyTestMain(m)
}
