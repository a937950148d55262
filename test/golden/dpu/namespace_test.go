package dpu

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// The webhook never sees operon's own namespace, so there it would check no IPAM at all.
func TestNetworkIsRefusedInTheNamespaceOfIPAMs(t *testing.T) {
	for _, network := range []bool{true, false} {
		options := rules.Options{Namespace: "dpf-operator-system"}
		if err := options.Params.Set(fmt.Sprint("dpu.network=", network)); err != nil {
			t.Fatal(err)
		}
		bundle, err := rules.Read("../../../rules/bundles/dpu")[0].Load(options)
		if err != nil {
			t.Fatal(err)
		}
		s := engine.NewSimulation(engine.SimulationOptions{})
		t.Cleanup(s.Close)
		err = errors.Join(s.Load(bundle), s.Settle())
		refused := err != nil && strings.Contains(err.Error(), "another namespace than dpf-operator-system")
		if refused != network || (err != nil && !refused) {
			t.Errorf("with network: %t, the error is %v", network, err)
		}
	}
}
