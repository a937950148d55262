package serve

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	lifetime = 365 * 24 * time.Hour
	// backdate allows for an API server whose clock is behind ours.
	backdate = time.Hour

	// After a renewal both CAs are trusted at once. The new certificate is served only
	// after switchAfter, when every API server has heard of its CA, and the old CA is
	// dropped after forgetAfter, when every replica has switched.
	switchAfter = 15 * time.Minute
	forgetAfter = time.Hour

	certFile = "tls.crt"
	keyFile  = "tls.key"
	caFile   = "ca.crt"
)

// An identity is a serving certificate with its key and its CA.
type identity struct {
	cert, key, ca []byte // PEM
	pair          tls.Certificate
}

func parseIdentity(cert, key, ca []byte) (*identity, error) {
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", certFile, keyFile, err)
	}
	if _, err := certutil.ParseCertsPEM(ca); err != nil {
		return nil, fmt.Errorf("%s: %w", caFile, err)
	}
	return &identity{cert: cert, key: key, ca: ca, pair: pair}, nil
}

func (id *identity) covers(host string, now time.Time) bool {
	return id != nil && now.Before(id.pair.Leaf.NotAfter) && id.pair.Leaf.VerifyHostname(host) == nil
}

// due reports whether two thirds of the certificate's life are over.
func (id *identity) due(now time.Time) bool {
	leaf := id.pair.Leaf
	return leaf.NotAfter.Sub(now) < leaf.NotAfter.Sub(leaf.NotBefore)/3
}

// issue makes a certificate for host. It also covers the hosts of old, which another
// replica may go by. Its CA signs nothing else, and that CA's key is not kept.
func issue(host string, old *identity, now time.Time) (*identity, error) {
	ca := &x509.Certificate{
		Subject:   pkix.Name{CommonName: fmt.Sprintf("operon-webhook-ca@%d", now.Unix())},
		NotBefore: now.Add(-backdate), NotAfter: now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "operon-webhook"},
		NotBefore: ca.NotBefore, NotAfter: ca.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if old != nil {
		leaf.DNSNames = slices.Clone(old.pair.Leaf.DNSNames)
		leaf.IPAddresses = slices.Clone(old.pair.Leaf.IPAddresses)
	}
	if leaf.VerifyHostname(host) != nil {
		if ip := net.ParseIP(host); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, host)
		}
	}
	caPEM, caKey, err := sign(ca, ca, nil)
	if err != nil {
		return nil, err
	}
	certPEM, key, err := sign(leaf, ca, caKey)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	return parseIdentity(certPEM, keyPEM, caPEM)
}

// sign makes a key and its certificate, which is self-signed if parentKey is nil.
func sign(template, parent *x509.Certificate, parentKey *ecdsa.PrivateKey) ([]byte, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if parentKey == nil {
		parentKey = key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der}), key, nil
}

// A keyring is the newest identity, and the one that it is taking over from.
// What to serve and to trust follows from the time alone, so replicas agree without a word.
type keyring struct {
	current, previous *identity
	since             time.Time // when current came
}

// serving is the identity to present for host; "" stands for any host.
func (k keyring) serving(host string, now time.Time) *identity {
	if !k.changesCA() || now.Sub(k.since) >= switchAfter {
		return k.current
	}
	if host == "" || k.previous.covers(host, now) {
		return k.previous
	}
	return k.current
}

func (k keyring) changesCA() bool {
	return k.previous != nil && !bytes.Equal(k.previous.ca, k.current.ca)
}

func (k keyring) trusted(now time.Time) []byte {
	if !k.changesCA() || now.Sub(k.since) >= forgetAfter {
		return k.current.ca
	}
	return slices.Concat(bytes.TrimSpace(k.current.ca), []byte("\n"), k.previous.ca)
}

// with returns the keyring in which next takes over from whatever is being served.
func (k keyring) with(next *identity, now time.Time) keyring {
	return keyring{current: next, previous: k.serving("", now), since: now}
}
