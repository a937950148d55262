package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/operon-dev/operon/test/internal/controlplane"
)

// accountMirror is a receiver, of plain records or as DevZero's, that keeps the ServiceAccounts which it is told of.
// It trusts the order of what arrives, and looks at no timestamp.
type accountMirror struct {
	url string

	mu         sync.Mutex
	refusal    int               // the status of every answer, unless 0
	refused    int               // requests
	names      map[string]string // by UID
	listed     map[string]bool   // the UIDs in the snapshot under way
	heartbeats int
}

// mirrorData is the data of an object's record, or a part of a snapshot.
type mirrorData struct {
	Metadata     struct{ UID, Name string }
	ResourceType string
	Entries      []struct{ UID string }
	TypeComplete bool
}

func newAccountMirror(t *testing.T) *accountMirror {
	m := &accountMirror{names: map[string]string{}, listed: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.refusal != 0 {
			m.refused++
			w.WriteHeader(m.refusal)
		} else if err := m.take(w, path.Base(r.URL.Path), body); err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *accountMirror) take(w io.Writer, procedure string, body []byte) error {
	type record struct {
		Type, Event, ResourceType, EventType string
		Data                                 mirrorData
	}
	var batch struct{ Resources []record }
	var err error
	switch procedure {
	case "ReportHealth":
		m.heartbeats++
	case "SendClusterSnapshotBatched":
		return m.takeStream(w, body)
	case "SendResourceBatch":
		err = json.Unmarshal(body, &batch)
	default:
		err = json.Unmarshal(body, &batch.Resources)
	}
	for _, r := range batch.Resources {
		switch isAccount := r.Type == "service_account" || r.ResourceType == "RESOURCE_TYPE_SERVICE_ACCOUNT"; {
		case r.Type == "cluster_snapshot" && r.Data.ResourceType == "service_account":
			m.takePart(r.Data)
		case isAccount && (r.Event == "delete" || r.EventType == "EVENT_TYPE_DELETE"):
			delete(m.names, r.Data.Metadata.UID)
		case isAccount:
			m.names[r.Data.Metadata.UID] = r.Data.Metadata.Name
		}
	}
	return err
}

// takePart returns the UIDs that the mirror lacks.
func (m *accountMirror) takePart(part mirrorData) (missing []map[string]string) {
	for _, entry := range part.Entries {
		m.listed[entry.UID] = true
		if m.names[entry.UID] == "" {
			missing = append(missing, map[string]string{"uid": entry.UID})
		}
	}
	if part.TypeComplete {
		maps.DeleteFunc(m.names, func(uid, _ string) bool { return !m.listed[uid] })
		clear(m.listed)
	}
	return missing
}

func (m *accountMirror) takeStream(w io.Writer, body []byte) error {
	var missing []map[string]string
	for len(body) > 0 {
		end := 5 + binary.BigEndian.Uint32(body[1:])
		var part mirrorData
		if err := json.Unmarshal(body[5:end], &part); err != nil {
			return err
		}
		if part.ResourceType == "RESOURCE_TYPE_SERVICE_ACCOUNT" {
			missing = append(missing, m.takePart(part)...)
		}
		body = body[end:]
	}
	answer, err := json.Marshal(map[string]any{"missingResources": missing})
	if err != nil {
		return err
	}
	_, err = w.Write(slices.Concat(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(answer))), answer, []byte("\x02\x00\x00\x00\x02{}")))
	return err
}

func (m *accountMirror) change(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
}

func (m *accountMirror) waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	controlplane.Eventually(t, what, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		if !holds() {
			return fmt.Errorf("it has %v, and has refused %d requests", m.names, m.refused)
		}
		return nil
	})
}

func (m *accountMirror) waitFor(t *testing.T, names string) {
	t.Helper()
	m.waitUntil(t, "the receiver to have exactly "+names, func() bool {
		return strings.Join(slices.Sorted(maps.Values(m.names)), " ") == names
	})
}

func TestInventoryReceiverEndsUpWithWhatTheClusterHolds(t *testing.T) {
	rig := newInventoryRig(t, controlplane.Masters)
	plain, vendor := newAccountMirror(t), newAccountMirror(t)
	mirrors := []*accountMirror{plain, vendor}
	remove := func(name string) {
		t.Helper()
		if err := rig.plane.Client.CoreV1().ServiceAccounts(rig.namespace).Delete(t.Context(), name, metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	rig.applyPolicy(t, nil)
	rig.applyAccount(t, "a")
	rig.applyAccount(t, "b")
	instance := rig.run(t, "sinkURL="+plain.url+"/records")
	plain.waitFor(t, "a b")

	t.Log("a sink is added")
	policy := map[string]any{"dakrURL": vendor.url, "clusterToken": "token"}
	rig.applyPolicy(t, policy)
	vendor.waitFor(t, "a b")
	vendor.waitUntil(t, "a heartbeat", func() bool { return vendor.heartbeats > 0 })

	t.Log("operon is down")
	instance.Kill()
	remove("a")
	rig.applyAccount(t, "c")
	rig.run(t, "sinkURL="+plain.url+"/records")
	for _, m := range mirrors {
		m.waitFor(t, "b c")
		m.change(func() { m.refusal = http.StatusBadRequest })
	}

	t.Log("the receivers refuse everything")
	remove("b")
	rig.applyAccount(t, "d")
	for _, m := range mirrors {
		m.waitUntil(t, "some refusals", func() bool { return m.refused > 3 })
		m.change(func() { m.refusal = 0 })
	}
	for _, m := range mirrors {
		m.waitFor(t, "c d")
	}

	t.Log("the vendor's receiver loses its data")
	policy["clusterSnapshotInterval"] = "1s"
	rig.applyPolicy(t, policy)
	for range 2 { // the first time, the last catching up may still be under way
		vendor.change(func() { clear(vendor.names) })
		vendor.waitFor(t, "c d")
	}
}

func TestInventoryKeepsATokenFromThePolicysURL(t *testing.T) {
	rig, receiver := newInventoryRig(t, controlplane.Masters), newInventoryReceiver(t, nil)
	rig.applyPolicy(t, map[string]any{"dakrURL": receiver.url})
	instance := rig.run(t, "clusterToken=swordfish")
	instance.Stop(t) // which flushes the sinks
	if requests := receiver.holding(""); len(requests) > 0 || !strings.Contains(instance.Logs(), "make dakrURL a parameter too") {
		t.Errorf("the receiver got %d requests, and the log is:\n%s", len(requests), instance.Logs())
	}
}
