package engine

import (
	"cmp"
	"fmt"
	"io/fs"
	"net"
	"os"
	"runtime/debug"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"

	"github.com/operon-dev/operon/engine/internal/ledger"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/store"
	"github.com/operon-dev/operon/engine/internal/webhook"
	"github.com/operon-dev/operon/rules"
)

// Rollout says how a new revision of a bundle comes to run.
type Rollout string

// The rollouts.
const (
	// Guarded rehearses a revision first. It holds one that would delete or break something, and takes one that restarts pods through waves.
	Guarded Rollout = "guarded"
	// Immediate runs every revision at once.
	Immediate Rollout = "immediate"
)

// DefaultName is the name of an installation that is given none.
const DefaultName = "operon"

// DefaultRolloutDeadline is how long a wave may take to get healthy, unless the options or the bundle say otherwise.
const DefaultRolloutDeadline = 10 * time.Minute

// Options configure an Engine. The zero value of each is a usable default.
type Options struct {
	// Rules are the paths of bundles, as rules.Read takes them. They and
	// ParamFiles are reloaded when they change. Set has BUNDLE.name=value items.
	Rules, ParamFiles, Set []string
	// FS holds more bundles, such as those that a program embeds: one at its root, or one in each folder there.
	FS fs.FS
	// Functions declares CEL functions that every bundle can call; see rules.Options.
	Functions []cel.EnvOption

	// Namespace is operon's own, and Name that of the installation. Its Lease, ledger and webhooks are named after it.
	Namespace, Name string
	// WatchNamespaces confines every watch that names no namespace itself.
	WatchNamespaces []string
	LeaderElect     bool
	Workers         int

	// Rollout is Guarded by default. RolloutDeadline is how long each wave may take to get healthy.
	Rollout         Rollout
	RolloutDeadline time.Duration

	// WebhookURL is how the API server reaches an operon outside the cluster.
	// WebhookCertDir holds a mounted certificate; without it operon makes its own.
	WebhookURL, WebhookAddr, WebhookCertDir string

	Version string
	Log     *zap.Logger
	Metrics prometheus.Registerer
}

func (o Options) withDefaults() Options {
	o.Namespace = cmp.Or(o.Namespace, rules.DefaultNamespace)
	o.Name = cmp.Or(o.Name, DefaultName)
	o.Workers = max(cmp.Or(o.Workers, 16), 1)
	o.Rollout = cmp.Or(o.Rollout, Guarded)
	o.RolloutDeadline = cmp.Or(o.RolloutDeadline, DefaultRolloutDeadline)
	o.Log = cmp.Or(o.Log, zap.NewNop())
	return o
}

func (o Options) check() error {
	if o.Rollout != Guarded && o.Rollout != Immediate {
		return fmt.Errorf("the rollout cannot be %q; choose %s or %s", o.Rollout, Guarded, Immediate)
	}
	if o.RolloutDeadline < 0 {
		return fmt.Errorf("the rollout's deadline cannot be %s; give a duration above 0, such as 10m", o.RolloutDeadline)
	}
	return nil
}

func (o Options) installation() object.Installation {
	return object.InstallationOf(o.Namespace, o.Name)
}

func (o Options) store(client dynamic.Interface) store.Store {
	return store.Store{Client: client, Namespace: o.Namespace, Name: o.Name}
}

func (o Options) ledger(client dynamic.Interface) ledger.Ledger {
	return ledger.Ledger{Client: client, Namespace: o.Namespace, Name: o.Name + "-ledger"}
}

func (o Options) webhook(client dynamic.Interface) webhook.Options {
	return webhook.Options{
		Client: client, Namespace: o.Namespace, Name: o.Name, Log: o.Log, Clock: clock.RealClock{},
		URL: o.WebhookURL, Addr: o.WebhookAddr, CertDir: o.WebhookCertDir,
	}
}

// constants returns what bundles are loaded with, but for their parameters.
func constants(o Options) rules.Options {
	c := rules.Options{Namespace: o.Namespace, Version: o.Version, Functions: o.Functions}
	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	port := os.Getenv("KUBERNETES_SERVICE_PORT")
	if host != "" && port != "" {
		ca, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/ca.crt") // a pod need not mount one
		c.Server = "https://" + net.JoinHostPort(host, port)
		c.CACert = string(ca)
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			switch setting.Key {
			case "vcs.revision":
				c.Commit = setting.Value
			case "vcs.time":
				c.BuildDate = setting.Value
			}
		}
	}
	return c
}
