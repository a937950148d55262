package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"runtime"
	"time"

	"github.com/go-logr/zapr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

type runFlags struct {
	engine.Options
	kubeconfig                         string
	healthAddr, metricsAddr, pprofAddr string
	serveAddr                          string
	logFormat, logLevel                string
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run --rules DIR...",
		Short: "Run bundles against a cluster",
		Long:  "Run bundles against a cluster. Rules and parameters are reloaded when their files change. CRDs are never installed.",
		Example: `  # From a workstation, against the current kubeconfig
  operon run --rules examples/webapp --set webapp.domain=example.com --rollout immediate

  # A bundle with admission: the API server must be able to reach the URL
  operon run --rules builtin:NAME --webhook-url https://127.0.0.1:9443`,
		RunE: func(cmd *cobra.Command, more []string) error {
			f.Rules = append(f.Rules, more...)
			return f.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Rules, "rules", nil, "a bundle, a folder of bundles, or builtin:NAME (repeatable)")
	flags.StringArrayVar(&f.ParamFiles, "params", nil, "a YAML file of {BUNDLE: {name: value}} (repeatable)")
	flags.StringArrayVar(&f.Set, "set", nil, "one parameter, as BUNDLE.name=value (repeatable)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the pod's account)")
	flags.StringVar(&f.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), rules.DefaultNamespace), "operon's own namespace, for its Lease, state and certificate")
	flags.StringVar(&f.Name, "name", "operon", "the installation's name; each has its own Lease, ledger and webhooks")
	flags.StringSliceVar(&f.WatchNamespaces, "watch-namespace", nil, "work only in this namespace (repeatable)")
	flags.BoolVar(&f.LeaderElect, "leader-elect", false, "run the rules only while holding the Lease; needed with more than one replica")
	flags.StringVar((*string)(&f.Rollout), "rollout", string(engine.Guarded), "guarded rehearses a changed bundle, and holds it or runs it in waves; immediate runs it at once")
	flags.DurationVar(&f.RolloutDeadline, "rollout-deadline", engine.DefaultRolloutDeadline, "how long a wave may take to get healthy before it is taken back")
	flags.IntVar(&f.Workers, "workers", 16, "passes that run at once")
	flags.StringVar(&f.healthAddr, "health-addr", ":8081", "address of /healthz and /readyz; empty for none")
	flags.StringVar(&f.metricsAddr, "metrics-addr", ":8080", "address of /metrics; empty for none")
	flags.StringVar(&f.pprofAddr, "pprof-addr", "", "address of /debug/pprof; off by default")
	flags.StringVar(&f.serveAddr, "serve-addr", "", "address at which the bundles' Endpoints answer, in plain HTTP; off by default")
	flags.StringVar(&f.WebhookURL, "webhook-url", "", "outside a cluster: the https://HOST:PORT by which the API server reaches operon")
	flags.StringVar(&f.WebhookAddr, "webhook-addr", "", "address that the webhook listens on (default: that of --webhook-url, or :9443)")
	flags.StringVar(&f.WebhookCertDir, "webhook-cert-dir", "", "a folder with tls.crt, tls.key and ca.crt, in place of operon's own certificate")
	flags.StringVar(&f.logFormat, "log-format", "json", "json or console")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	return cmd
}

func (f *runFlags) run(ctx context.Context) (err error) {
	if len(f.Rules) == 0 {
		return errors.New("name the bundles to run with --rules DIR")
	}
	if f.Log, err = newLogger(f.logFormat, f.logLevel); err != nil {
		return err
	}
	// client-go logs request bodies, Secrets included, at high verbosity, so it never gets the debug level.
	klog.SetLogger(zapr.NewLogger(f.Log.WithOptions(zap.IncreaseLevel(max(f.Log.Level(), zapcore.InfoLevel))).Named("client-go")))

	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	if f.pprofAddr == "" {
		runtime.MemProfileRate = 0 // nothing could read the samples
	}

	config, err := loadKubeconfig(f.kubeconfig, "")
	if err != nil {
		return err
	}

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	f.Metrics = registry
	f.Version = version
	e, err := engine.New(config, f.Options)
	if err != nil {
		return err
	}
	stop, err := f.serve(e, registry)
	defer stop()
	if err != nil {
		return err
	}
	f.Log.Info("starting", zap.String("version", version), zap.String("server", config.Host))
	if err := e.Run(ctx); err != nil {
		return err
	}
	f.Log.Info("stopped")
	return nil
}

// serve starts the HTTP endpoints. Those with the same address share a listener.
func (f *runFlags) serve(e *engine.Engine, registry *prometheus.Registry) (stop func(), err error) {
	endpoints, err := e.Endpoints()
	if err != nil {
		return func() {}, err
	}
	muxes := map[string]*http.ServeMux{}
	handle := func(addr, pattern string, handler http.HandlerFunc) {
		if addr != "" {
			muxes[addr] = cmp.Or(muxes[addr], http.NewServeMux())
			muxes[addr].Handle(pattern, handler)
		}
	}
	handle(f.healthAddr, "GET /healthz", probe(e.Healthy))
	handle(f.healthAddr, "GET /readyz", probe(e.Ready))
	handle(f.metricsAddr, "GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP)
	handle(f.serveAddr, "/", endpoints.ServeHTTP)
	handle(f.pprofAddr, "/debug/pprof/", pprof.Index)
	handle(f.pprofAddr, "/debug/pprof/profile", pprof.Profile)
	handle(f.pprofAddr, "/debug/pprof/trace", pprof.Trace)

	var servers []*http.Server
	stop = func() {
		for _, server := range servers {
			_ = server.Close() // the process is ending
		}
	}
	for addr, mux := range muxes {
		listener, err := net.Listen("tcp", addr)
		if err != nil {
			return stop, fmt.Errorf("%w; choose another address with --health-addr, --metrics-addr, --serve-addr or --pprof-addr", err)
		}
		server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		servers = append(servers, server)
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				f.Log.Error("cannot serve", zap.String("addr", addr), zap.Error(err))
			}
		}()
	}
	return stop, nil
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok") // the prober has hung up
	}
}

func newLogger(format, level string) (*zap.Logger, error) {
	least, err := zapcore.ParseLevel(level)
	if err != nil {
		return nil, fmt.Errorf("--log-level %s: choose debug, info, warn or error", level)
	}
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime = zapcore.ISO8601TimeEncoder
	config.EncodeDuration = zapcore.StringDurationEncoder
	var encoder zapcore.Encoder
	switch format {
	case "json":
		encoder = zapcore.NewJSONEncoder(config)
	case "console":
		encoder = zapcore.NewConsoleEncoder(config)
	default:
		return nil, fmt.Errorf("--log-format %s: choose json or console", format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), least)), nil
}
