package serve

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/operon-dev/operon/engine/internal/named"
)

const (
	mountPoll = 10 * time.Second
	// resync is how often the Secret is read although its watch has reported nothing.
	resync = 5 * time.Minute
	// previousPrefix starts the Secret's keys for the identity that is being replaced.
	previousPrefix = "previous-"
)

var retries = wait.Backoff{Duration: 300 * time.Millisecond, Factor: 2, Steps: 10, Cap: 20 * time.Second}

func (s *Server) secret() named.Object {
	return named.Object{Client: s.options.Client, Resource: secrets, Namespace: s.options.Namespace, Name: s.options.ServiceName()}
}

// keepCertificate loads, renews and publishes the certificate until ctx ends.
// An error leaves the last good one in use.
func (s *Server) keepCertificate(ctx context.Context, host string) {
	load := s.loadMounted
	interval := mountPoll
	changed := make(chan struct{}, 1)
	if s.options.CertDir == "" {
		load = s.loadSecret
		interval = resync
		s.secret().Follow(ctx, func(string) {
			select {
			case changed <- struct{}{}:
			default:
			}
		})
	}
	var ring keyring
	retry := retries
	for ctx.Err() == nil {
		pause := interval
		next, err := load(ctx, host, ring)
		if err == nil {
			ring = next
			retry = retries
		} else {
			pause = retry.Step()
		}
		// After a conflict, the certificate of the replica that came first will do.
		if err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) {
			s.options.Log.Warn("cannot load or renew the webhook certificate; retrying", zap.Error(err))
		}
		s.publish(ring, host, err)

		timer := s.options.Clock.NewTimer(pause)
		select {
		case <-timer.C():
		case <-changed:
		case <-ctx.Done():
		}
		timer.Stop()
	}
}

func (s *Server) publish(ring keyring, host string, problem error) {
	now := s.options.Clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.problem = problem
	if ring.current == nil {
		return
	}
	s.serving = &ring.serving(host, now).pair
	if trusted := ring.trusted(now); !bytes.Equal(trusted, s.trusted) {
		s.trusted = trusted
		close(s.changed)
		s.changed = make(chan struct{})
	}
}

func (s *Server) loadMounted(_ context.Context, host string, held keyring) (keyring, error) {
	dir := s.options.CertDir
	// Read one version of a mounted Secret, even if the kubelet swaps it meanwhile.
	if version, err := filepath.EvalSymlinks(filepath.Join(dir, "..data")); err == nil {
		dir = version
	}
	var files [3][]byte
	for i, name := range []string{certFile, keyFile, caFile} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return held, fmt.Errorf("read the mounted certificate: %w", err)
		}
		files[i] = content
	}
	id, err := parseIdentity(files[0], files[1], files[2])
	now := s.options.Clock.Now()
	switch {
	case err != nil:
		return held, fmt.Errorf("certificate in %s: %w", s.options.CertDir, err)
	case !id.covers(host, now):
		return held, fmt.Errorf("certificate in %s has expired or is not for %s; have it issued anew", s.options.CertDir, host)
	case held.current != nil && bytes.Equal(id.cert, held.current.cert) && bytes.Equal(id.ca, held.current.ca):
		return held, nil
	}
	return held.with(id, now), nil
}

// loadSecret returns the keyring in the Secret, after putting a new certificate there if one is needed.
func (s *Server) loadSecret(ctx context.Context, host string, held keyring) (keyring, error) {
	where := "Secret/" + s.options.Namespace + "/" + s.options.ServiceName()
	secret := &corev1.Secret{}
	if err := s.secret().Read(ctx, secret); err != nil {
		return held, fmt.Errorf("read %s: %w", where, err)
	}
	if len(secret.Data) > 0 && secret.Labels[InstallationLabel] != s.options.Name {
		return held, fmt.Errorf("%s was not made by operon; delete it, or mount it as the webhook's certificate folder", where)
	}
	now := s.options.Clock.Now()
	ring := decodeKeyring(secret.Data)
	if ring.current.covers(host, now) && !ring.current.due(now) {
		return ring, nil
	}
	if ring.current == nil {
		ring = held // the Secret was deleted or damaged, but the API server trusts what we hold
	}
	id, err := issue(host, ring.current, now)
	if err != nil {
		return held, fmt.Errorf("issue a certificate for %s: %w", host, err)
	}
	secret.APIVersion = "v1"
	secret.Kind = "Secret"
	ring = ring.with(id, now)
	secret.Data = encodeKeyring(ring)
	secret.Labels = labels.Merge(secret.Labels, s.options.Labels())
	if err := s.secret().Write(ctx, secret); err != nil {
		return held, fmt.Errorf("write %s: %w", where, err)
	}
	s.options.Log.Info("issued a webhook certificate", zap.String("host", host), zap.Time("expires", id.pair.Leaf.NotAfter))
	return ring, nil
}

// decodeKeyring leaves out an identity that is missing or damaged.
func decodeKeyring(data map[string][]byte) keyring {
	current, err := parseIdentity(data[certFile], data[keyFile], data[caFile])
	if err != nil {
		return keyring{}
	}
	previous, _ := parseIdentity(data[previousPrefix+certFile], data[previousPrefix+keyFile], data[previousPrefix+caFile])
	return keyring{current: current, previous: previous, since: current.pair.Leaf.NotBefore.Add(backdate)}
}

func encodeKeyring(ring keyring) map[string][]byte {
	data := map[string][]byte{}
	for prefix, id := range map[string]*identity{"": ring.current, previousPrefix: ring.previous} {
		if id != nil {
			data[prefix+certFile] = id.cert
			data[prefix+keyFile] = id.key
			data[prefix+caFile] = id.ca
		}
	}
	return data
}
