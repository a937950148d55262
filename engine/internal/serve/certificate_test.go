package serve

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/operon-dev/operon/engine/internal/named/namedtest"
)

func (c *cluster) load(host string, held keyring) keyring {
	c.t.Helper()
	ring, err := New(Options{Client: c, Clock: c.Clock}).loadSecret(c.t.Context(), host, held)
	must(c.t, err)
	return ring
}

func verify(id *identity, trusted []byte, host string, now time.Time) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(trusted)
	_, err := id.pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now})
	return err
}

func TestReplicaThatLosesTheRaceTakesTheWinnersCertificate(t *testing.T) {
	c := newCluster(t)
	winner, raced := c.load("127.0.0.1", keyring{}), false
	c.PrependReactor("get", "secrets", func(a clienttesting.Action) (bool, runtime.Object, error) {
		if raced {
			return false, nil, nil
		}
		raced = true // this read came just before the winner's write
		_, err := c.Tracker().Get(secrets, a.GetNamespace(), "absent")
		return true, nil, err
	})
	s := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}))
	if got := caBundle(s); !bytes.Equal(got, winner.current.ca) {
		t.Errorf("the caBundle is not the winner's:\n%s", got)
	}
}

func TestRenewalNeverServesWhatIsNotTrusted(t *testing.T) {
	const host, lag = "operon-webhook.operon-system.svc", 2 * resync
	for name, cause := range map[string]func(*cluster){
		"age":      func(c *cluster) { c.Clock.Step(lifetime * 3 / 4) },
		"deletion": func(c *cluster) { must(t, c.Tracker().Delete(secrets, DefaultNamespace, "operon-webhook")) },
	} {
		c := newCluster(t)
		old := c.load(host, keyring{})
		cause(c)
		renewed := c.Clock.Now()
		c.load(host, old)
		ring := c.load(host, keyring{}) // as another replica finds it
		at := func(now time.Time) keyring {
			if now.Before(renewed) {
				return old
			}
			return ring
		}
		// Either the replica that serves or the one that registers may be behind.
		for now := renewed; now.Before(renewed.Add(2 * forgetAfter)); now = now.Add(time.Minute) {
			for _, when := range [][2]time.Time{{now, now.Add(-lag)}, {now.Add(-lag), now}} {
				if err := verify(at(when[0]).serving(host, when[0]), at(when[1]).trusted(when[1]), host, now); err != nil {
					t.Fatalf("%s after a renewal for %s: %v", now.Sub(renewed), name, err)
				}
			}
		}
		if end := renewed.Add(2 * forgetAfter); verify(old.current, ring.trusted(end), host, end) == nil {
			t.Errorf("after a renewal for %s the old certificate stays trusted", name)
		}
	}
}

func TestRunningServerRenewsBeforeExpiry(t *testing.T) {
	c := newCluster(t)
	s := c.ready(c.start(Options{URL: namedtest.FreeURL(t)}))
	old := caBundle(s)
	c.Clock.Step(lifetime * 3 / 4)
	c.Until("the old CA to go", func() bool {
		c.Clock.Step(time.Minute)
		return !bytes.Contains(caBundle(s), old)
	})
	must(t, c.call(s))
}

func TestNewHostIsAddedToTheCertificate(t *testing.T) {
	c := newCluster(t)
	for _, host := range []string{"127.0.0.1", "localhost", "127.0.0.1", "localhost"} {
		ring, now := c.load(host, keyring{}), c.Clock.Now()
		must(t, verify(ring.serving(host, now), ring.trusted(now), host, now))
	}
	if got := c.Writes("secrets"); got != 2 {
		t.Errorf("two hosts caused %d writes, want 2", got)
	}
}

func TestSomeoneElsesSecretIsLeftAlone(t *testing.T) {
	c := newCluster(t)
	must(t, c.Tracker().Create(secrets, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"a": "Yg=="},
		"metadata": map[string]any{"name": "operon-webhook", "namespace": DefaultNamespace, "resourceVersion": "2"},
	}}, DefaultNamespace))
	s := c.start(Options{URL: namedtest.FreeURL(t)})
	c.Until("the complaint", func() bool {
		_, _, err := s.Endpoint()
		return strings.Contains(err.Error(), "was not made by operon")
	})
	if got := c.Writes(""); got != 0 {
		t.Errorf("%d writes, want none", got)
	}
}

func TestMountedCertificateIsReloaded(t *testing.T) {
	c, dir := newCluster(t), t.TempDir()
	mount := func() *identity {
		id, err := issue("127.0.0.1", nil, c.Clock.Now())
		must(t, err)
		for name, data := range map[string][]byte{certFile: id.cert, keyFile: id.key, caFile: id.ca} {
			must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
		return id
	}
	mount()
	s := c.ready(c.start(Options{URL: namedtest.FreeURL(t), CertDir: dir}))

	must(t, os.WriteFile(filepath.Join(dir, keyFile), []byte("damaged"), 0o600))
	c.Pass(time.Minute)
	must(t, c.call(s))

	next := mount()
	c.Until("only the new CA", func() bool {
		c.Clock.Step(time.Minute)
		return bytes.Equal(caBundle(s), next.ca)
	})
	must(t, c.call(s))
	if got := c.Writes("secrets"); got != 0 {
		t.Errorf("%d writes of the Secret, want none", got)
	}
}
