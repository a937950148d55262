package serve

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"
)

const (
	// DefaultNamespace is operon's own, unless Options name another.
	DefaultNamespace = "operon-system"
	// InstallationLabel holds the installation's name, on what it writes in order to be called.
	InstallationLabel = "operon.dev/webhook"

	defaultName = "operon"
	servicePort = 443
)

var secrets = corev1.SchemeGroupVersion.WithResource("secrets")

// Options say where a Server listens, and how the API server reaches it.
type Options struct {
	Client dynamic.Interface
	// Namespace is operon's own; "operon-system" by default.
	Namespace string
	// Name is the installation's; "operon" by default. The Secret and the Service (port 443) are "<Name>-webhook".
	Name string
	// URL is the https://host:port by which the API server reaches a Server
	// outside the cluster. Without it, the API server uses the Service.
	URL string
	// Addr is the listen address. By default it is URL's host and port if that host
	// is a loopback address, URL's port on every interface if not, and ":9443" without URL.
	Addr string
	// CertDir holds a mounted tls.crt, tls.key and ca.crt, which are read again
	// when they change. Without it, the Server keeps a certificate of its own in the Secret.
	CertDir string
	Log     *zap.Logger
	Clock   clock.WithTicker
}

// WithDefaults fills in what is left open.
func (o Options) WithDefaults() Options {
	o.Namespace = cmp.Or(o.Namespace, DefaultNamespace)
	o.Name = cmp.Or(o.Name, defaultName)
	o.URL = strings.TrimSuffix(o.URL, "/")
	if o.Log == nil {
		o.Log = zap.NewNop()
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	return o
}

// ServiceName names both the Service and the Secret.
func (o Options) ServiceName() string { return o.Name + "-webhook" }

// Labels mark the objects that an installation writes in order to be called.
func (o Options) Labels() map[string]string {
	return map[string]string{"app.kubernetes.io/managed-by": "operon", InstallationLabel: o.Name}
}

// Addresses returns the host that the certificate must cover, and the address to listen on.
func (o Options) Addresses() (host, listen string, err error) {
	if o.URL == "" {
		return o.ServiceName() + "." + o.Namespace + ".svc", cmp.Or(o.Addr, ":9443"), nil
	}
	u, err := url.Parse(o.URL)
	if err != nil || u.Hostname() == "" || o.URL != "https://"+u.Host {
		return "", "", fmt.Errorf("webhook URL %q is not of the form https://host:port", o.URL)
	}
	host = u.Hostname()
	port := cmp.Or(u.Port(), "443")
	if host == "localhost" || net.ParseIP(host).IsLoopback() {
		return host, cmp.Or(o.Addr, net.JoinHostPort(host, port)), nil
	}
	return host, cmp.Or(o.Addr, ":"+port), nil
}

// Permissions returns the rules of a Role in operon's own namespace that a Server needs once it has a route.
func Permissions(o Options) []rbacv1.PolicyRule {
	o = o.WithDefaults()
	if o.CertDir != "" {
		return nil
	}
	return []rbacv1.PolicyRule{{
		APIGroups: []string{secrets.Group}, Resources: []string{secrets.Resource},
		ResourceNames: []string{o.ServiceName()}, Verbs: []string{"create", "get", "list", "patch", "update", "watch"},
	}}
}
