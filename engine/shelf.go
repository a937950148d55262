package engine

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"path"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/engine/internal/watch"
	"github.com/operon-dev/operon/engine/internal/world"
	"github.com/operon-dev/operon/rules"
)

const (
	// BundleLabel makes a ConfigMap in operon's namespace a bundle, whose files are its keys.
	BundleLabel = "operon.dev/bundle"
	// ParamsKey holds a parameters file: in that ConfigMap, and in a Secret that has its name and the label.
	ParamsKey = "parameters"

	// instanceLabel, if such a ConfigMap has it, names the installation that it is for.
	instanceLabel = "app.kubernetes.io/instance"

	shelfTrouble = "cannot list the bundles that are ConfigMaps"
	shelfRetry   = 5 * time.Second
)

// shelf has the bundles that are ConfigMaps in operon's namespace.
type shelf struct {
	world           *world.World
	namespace, name string

	mu     sync.Mutex // guards byPath, which is replaced and never changed
	byPath map[string]shelvedBundle
}

type shelvedBundle struct {
	folder     rules.Folder
	params     rules.Params
	paramsHash string
}

// bundles returns, by path, what the last refresh that worked has found.
func (s *shelf) bundles() map[string]shelvedBundle {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byPath
}

// refresh asks the server, since a cache that is still to fill would make every bundle seem gone.
func (s *shelf) refresh(ctx context.Context) error {
	// A Secret is applied before its ConfigMap, so it is read after it.
	configMaps, err := s.list(ctx, "configmaps")
	if err != nil {
		return err
	}
	var secrets map[string]*unstructured.Unstructured
	if len(configMaps) > 0 {
		if secrets, err = s.list(ctx, "secrets"); err != nil {
			return err
		}
	}
	byPath := map[string]shelvedBundle{}
	for name, configMap := range configMaps {
		found := unshelve(configMap, secrets[name])
		byPath[found.folder.Path] = found
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byPath = byPath
	return nil
}

// list returns the labelled objects of a resource that are meant for this installation, by name.
func (s *shelf) list(ctx context.Context, resource string) (map[string]*unstructured.Unstructured, error) {
	list, err := s.world.Host.Reader(corev1.SchemeGroupVersion.WithResource(resource), s.namespace).List(ctx, metav1.ListOptions{LabelSelector: BundleLabel})
	if err != nil {
		return nil, err
	}
	byName := map[string]*unstructured.Unstructured{}
	for i := range list.Items {
		o := object.New(&list.Items[i])
		// A rule that copies tenants' objects between namespaces must not let them bring rules in.
		isChild := len(o.Claims(object.Cluster{})) > 0
		if cmp.Or(o.GetLabels()[instanceLabel], s.name) == s.name && !isChild {
			byName[o.GetName()] = &o.Unstructured
		}
	}
	return byName, nil
}

// unshelve reads a bundle. secret may be nil.
func unshelve(configMap, secret *unstructured.Unstructured) (b shelvedBundle) {
	files := decoded(configMap, "binaryData")
	for key := range object.Map(configMap.Object, "data") {
		files[key] = []byte(object.Text(configMap.Object, "data", key))
	}
	b.folder = rules.FromFiles(path.Join("ConfigMap", configMap.GetName()), files)
	addParams := func(kind string, from map[string][]byte) {
		if text, isGiven := from[ParamsKey]; isGiven {
			b.folder.Err = errors.Join(b.folder.Err, b.params.Parse(path.Join(kind, configMap.GetName(), ParamsKey), text))
			b.paramsHash += object.Hash(string(text))
		}
	}
	addParams("ConfigMap", files)
	if secret != nil {
		addParams("Secret", decoded(secret, "data"))
	}
	if b.folder.Err == nil {
		b.folder.Err = b.params.Unused([]string{b.folder.Name()})
	}
	return b
}

func decoded(u *unstructured.Unstructured, field string) map[string][]byte {
	values := map[string][]byte{}
	for key := range object.Map(u.Object, field) {
		values[key], _ = base64.StdEncoding.DecodeString(object.Text(u.Object, field, key)) // the server has encoded it
	}
	return values
}

// follow refreshes the shelf whenever it changes, and then calls changed, until ctx ends.
func (s *shelf) follow(ctx context.Context, log *zap.Logger, changed func()) {
	news := make(chan struct{}, 1)
	notice := func(watch.Event) {
		select {
		case news <- struct{}{}:
		default:
		}
	}
	watchKind := func(kind string) (stop func()) {
		return s.world.Follow(rules.Selection{Kind: rules.Kind{APIVersion: "v1", Kind: kind}, Namespace: s.namespace, Labels: BundleLabel}, notice)
	}
	defer watchKind("ConfigMap")()
	watchesSecrets := false
	for {
		if !watchesSecrets && len(s.bundles()) > 0 {
			defer watchKind("Secret")()
			watchesSecrets = true
		}
		select {
		case <-ctx.Done():
			return
		case <-news:
		}
		for err := s.refresh(ctx); err != nil; err = s.refresh(ctx) {
			if !sleep(ctx, shelfRetry) {
				return
			}
			log.Warn(shelfTrouble+"; trying again", zap.Error(err))
		}
		changed()
	}
}
