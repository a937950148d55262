package cluster

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const (
	connectTimeout = 5 * time.Second // to dial, and again to shake hands
	maxCABytes     = 1 << 20
)

// FromKubeconfig reads another cluster's kubeconfig, in YAML or JSON, whose
// author is not trusted. It uses the current context or, without one, the only
// cluster and user. The kubeconfig can run no program and name no file but its
// CA, and no error quotes it. The TLS settings are in the result's Transport.
func FromKubeconfig(data []byte) (*rest.Config, error) {
	cfg, err := parseKubeconfig(data)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return cfg, nil
}

// parseKubeconfig wraps no library's error, since those quote their input.
func parseKubeconfig(data []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		return nil, errors.New("not a valid v1 Config in YAML or JSON; check it with kubectl config view")
	}
	if err := refuseUnsafe(file); err != nil {
		return nil, err
	}
	cluster, user, err := choose(file)
	if err != nil {
		return nil, err
	}
	host, err := url.Parse(cluster.Server)
	if err != nil || host.Scheme != "https" || host.Hostname() == "" || host.User != nil || host.RawQuery != "" {
		return nil, errors.New("server must be an https:// URL with no user name or query")
	}
	if user.Token != "" && user.Username != "" {
		return nil, errors.New("the user has both a token and a username; keep one")
	}
	transport, err := transportFor(cluster, user)
	if err != nil {
		return nil, err
	}
	// Fields are copied one by one, so one that client-go gains later is ignored.
	return &rest.Config{
		Host:        cluster.Server,
		Transport:   noRedirects{transport},
		BearerToken: user.Token,
		Username:    user.Username,
		Password:    user.Password,
		Impersonate: rest.ImpersonationConfig{
			UserName: user.Impersonate,
			UID:      user.ImpersonateUID,
			Groups:   user.ImpersonateGroups,
			Extra:    user.ImpersonateUserExtra,
		},
	}, nil
}

// refuseUnsafe rejects whatever would act with this process's files or identity.
func refuseUnsafe(file *clientcmdapi.Config) error {
	for _, unsafe := range []struct {
		field, instead string
		in             func(*clientcmdapi.AuthInfo) bool
	}{
		{"exec", "a token or a client certificate", func(u *clientcmdapi.AuthInfo) bool { return u.Exec != nil }},
		{"auth-provider", "a token or a client certificate", func(u *clientcmdapi.AuthInfo) bool { return u.AuthProvider != nil }},
		{"tokenFile", "token", func(u *clientcmdapi.AuthInfo) bool { return u.TokenFile != "" }},
		{"client-certificate", "client-certificate-data", func(u *clientcmdapi.AuthInfo) bool { return u.ClientCertificate != "" }},
		{"client-key", "client-key-data", func(u *clientcmdapi.AuthInfo) bool { return u.ClientKey != "" }},
	} {
		for _, user := range file.AuthInfos {
			if unsafe.in(user) {
				return fmt.Errorf("%s is not allowed; use %s", unsafe.field, unsafe.instead)
			}
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.ProxyURL != "" {
			return errors.New("proxy-url is not allowed; use a server that is reachable without it")
		}
	}
	return nil
}

func choose(file *clientcmdapi.Config) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	if file.CurrentContext == "" {
		cluster := only(file.Clusters)
		user := only(file.AuthInfos)
		if cluster == nil || user == nil {
			return nil, nil, errors.New("set current-context, or list exactly one cluster and one user")
		}
		return cluster, user, nil
	}
	current := file.Contexts[file.CurrentContext]
	if current == nil {
		return nil, nil, errors.New("current-context names a context that is not listed")
	}
	cluster := file.Clusters[current.Cluster]
	user := file.AuthInfos[current.AuthInfo]
	if cluster == nil || user == nil {
		return nil, nil, errors.New("the current context names a cluster or a user that is not listed")
	}
	return cluster, user, nil
}

// only returns the value of a map that has exactly one, or else nil.
func only[T any](m map[string]*T) *T {
	if len(m) == 1 {
		for _, v := range m {
			return v
		}
	}
	return nil
}

// transportFor builds the transport itself because client-go's handshake timeout is fixed.
func transportFor(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) (http.RoundTripper, error) {
	ca, err := authority(cluster)
	if err != nil {
		return nil, err
	}
	if len(ca) > 0 && cluster.InsecureSkipTLSVerify {
		return nil, errors.New("the cluster has both a certificate authority and insecure-skip-tls-verify; keep one")
	}
	tlsConfig, err := rest.TLSConfigFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		Insecure:   cluster.InsecureSkipTLSVerify,
		ServerName: cluster.TLSServerName,
		CAData:     ca,
		CertData:   user.ClientCertificateData,
		KeyData:    user.ClientKeyData,
	}})
	if err != nil || (len(user.ClientCertificateData) == 0) != (len(user.ClientKeyData) == 0) {
		return nil, errors.New("client-certificate-data and client-key-data must be a matching pair in PEM")
	}
	return utilnet.SetTransportDefaults(&http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		TLSClientConfig:     tlsConfig,
		DisableCompression:  cluster.DisableCompression,
	}), nil
}

// authority returns the cluster's CA certificates, or nothing for the system's.
func authority(cluster *clientcmdapi.Cluster) ([]byte, error) {
	if ca := cluster.CertificateAuthorityData; len(ca) > 0 {
		if _, err := cert.ParseCertsPEM(ca); err != nil {
			return nil, errors.New("certificate-authority-data must hold certificates in PEM")
		}
		return ca, nil
	}
	if cluster.CertificateAuthority == "" {
		return nil, nil
	}
	// One message for every cause tells the author nothing about our other files.
	ca := readCA(cluster.CertificateAuthority)
	if _, err := cert.ParseCertsPEM(ca); err != nil {
		return nil, errors.New("certificate-authority must be the absolute path of a regular file with at most 1 MiB of certificates in PEM; or use certificate-authority-data")
	}
	return ca, nil
}

// readCA returns a small regular file's content, or nil. It opens no pipe or
// device, nor a kernel file that claims to be empty: reading those can block.
func readCA(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxCABytes {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil
	}
	return data
}
