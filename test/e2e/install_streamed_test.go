package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// Under make test-streamed, this also shows that the caches are filled in the way that the target is there to try.
func TestInstallFindsTheObjectsThatWereThereBefore(t *testing.T) {
	plane := controlplane.Shared(t)
	in, ns := installTickets(t, plane)
	createTickets(t, plane, ns, "early-", 3)
	in.startPod(t)
	sighting{ticketAPI, "Ticket", ns, `"desk":"front"`}.awaitCount(t, plane, 3)

	reads := in.requests(t).Where(func(r controlplane.Request) bool { return r.Resource == "tickets" && r.Code == http.StatusOK })
	listed := slices.ContainsFunc(reads, func(r controlplane.Request) bool { return r.Verb == "list" })
	streamed := slices.ContainsFunc(reads, func(r controlplane.Request) bool { return strings.Contains(r.URI, "sendInitialEvents=true") })
	if slices.Contains(controlplane.ExtraFlags(), "--watch-cache=false") && (listed || !streamed) {
		t.Errorf("the Tickets were not streamed:\n%s", reads)
	}
}
