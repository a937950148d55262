package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// findKubeconfig finds a cluster as kubectl does. Either argument may be empty.
func findKubeconfig(path, context string) clientcmd.ClientConfig {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &clientcmd.ConfigOverrides{CurrentContext: context})
}

func loadKubeconfig(path, context string) (*rest.Config, error) {
	config, err := findKubeconfig(path, context).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG or --kubeconfig, or try operon render, which needs none")
	}
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	return config, nil
}

// installationFlags are the flags of the commands that act on an installation in a cluster.
type installationFlags struct {
	options             engine.Options
	kubeconfig, context string
}

func (f *installationFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the pod's account)")
	flags.StringVar(&f.context, "context", "", "the kubeconfig's context (default: its current one)")
	flags.StringVarP(&f.options.Namespace, "namespace", "n", rules.DefaultNamespace, "operon's own namespace")
	flags.StringVar(&f.options.Name, "name", engine.DefaultName, "the installation's name")
}

func (f *installationFlags) connect() (*engine.Installation, error) {
	config, err := loadKubeconfig(f.kubeconfig, f.context)
	if err != nil {
		return nil, err
	}
	return engine.Connect(config, f.options)
}
