package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/utils/ptr"
)

// Masters is the group whose members may do anything.
const Masters = "system:masters"

const adminName = "admin"

// A User is an identity whose requests are audited.
type User struct {
	Name       string // as in Request.User
	Config     *rest.Config
	Kubeconfig string // a file that names no other file
}

// User makes credentials for a user. Outside the group Masters it has only the rights that are bound to it.
func (p *Plane) User(t testing.TB, name string, groups ...string) User {
	t.Helper()
	cert, key := p.ca.issue(t, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return p.user(t, name, metav1.NamespaceDefault, &clientcmdapi.AuthInfo{ClientCertificateData: cert, ClientKeyData: key})
}

// ServiceAccount makes credentials for a ServiceAccount, which must exist.
func (p *Plane) ServiceAccount(t testing.TB, namespace, name string) User {
	t.Helper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](24 * 3600)}}
	reply, err := p.Client.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), name, request, metav1.CreateOptions{})
	must(t, err)
	return p.user(t, "system:serviceaccount:"+namespace+":"+name, namespace, &clientcmdapi.AuthInfo{Token: reply.Status.Token})
}

func (p *Plane) user(t testing.TB, name, namespace string, auth *clientcmdapi.AuthInfo) User {
	t.Helper()
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: "https://" + p.addr, CertificateAuthorityData: p.ca.pem}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": auth},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test", Namespace: namespace}},
		CurrentContext: "test",
	})
	must(t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(text)
	must(t, err)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	return User{Name: name, Config: config, Kubeconfig: p.write(t, "kubeconfig", text)}
}

// An authority signs the certificates of the API server and of its users.
type authority struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
	pem  []byte
}

func newAuthority(t testing.TB) *authority {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "test", NotBefore: time.Now().Add(-time.Hour)}, key)
	must(t, err)
	return &authority{cert: cert, key: key, pem: encodeCert(cert.Raw)}
}

func (a *authority) issueServer(t testing.TB, ips ...string) (cert, key []byte) {
	t.Helper()
	template := &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, ip := range ips {
		template.IPAddresses = append(template.IPAddresses, net.ParseIP(ip))
	}
	return a.issue(t, template)
}

func (a *authority) issue(t testing.TB, template *x509.Certificate) (cert, key []byte) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template.NotBefore = a.cert.NotBefore
	template.NotAfter = a.cert.NotAfter
	template.KeyUsage = x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, private.Public(), a.key)
	must(t, err)
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	must(t, err)
	return encodeCert(der), key
}

func encodeCert(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}
