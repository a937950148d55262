package manifests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/operon-dev/operon/engine"
	"github.com/operon-dev/operon/rules"
)

// The keys of the parameters' ConfigMap and Secret, which share a volume.
const (
	paramsFile       = "params.yaml"
	secretParamsFile = "secret-params.yaml"
)

func (in Install) paramsName() string { return in.Name + "-params" }

func (in Install) bundleName(b *rules.Bundle) string { return in.Name + "-rules-" + b.Name }

func (in Install) slotName(slot int) string { return fmt.Sprintf("%s-slot-%d", in.Name, slot) }

func (in Install) config() ([]runtime.Object, error) {
	var objects []runtime.Object
	var errs []error
	for i, b := range in.Bundles {
		if in.Add {
			added, err := in.added(b)
			objects = append(objects, added...)
			errs = append(errs, err)
			continue
		}
		name := in.bundleName(b)
		if in.Slot > 0 {
			name = in.slotName(in.Slot + i)
		}
		configMap, err := in.bundle(name, b.Folder)
		objects = append(objects, configMap)
		errs = append(errs, err)
	}
	if in.IsWhole() {
		params, err := in.params()
		objects = append(objects, params...)
		errs = append(errs, err)
	}
	return objects, errors.Join(errs...)
}

// added returns a bundle as the ConfigMap that a running operon finds by its label. The Secret of
// any secret parameters comes first, so that the bundle does not start without them.
func (in Install) added(b *rules.Bundle) (objects []runtime.Object, err error) {
	configMap, err := in.bundle(in.Name+"-bundle-"+b.Name, b.Folder)
	if err != nil {
		return nil, err
	}
	configMap.Labels[engine.BundleLabel] = b.Name
	plain, secret := in.givenParams()
	if len(b.SecretParams) > 0 {
		text, err := secret.encodeOnly(b.Name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, &corev1.Secret{ObjectMeta: configMap.ObjectMeta, Data: map[string][]byte{engine.ParamsKey: text}})
	}
	text, err := plain.encodeOnly(b.Name)
	configMap.Data[engine.ParamsKey] = string(text)
	return append(objects, configMap), err
}

// bundle holds a folder's files byte for byte, so that an error's line and column are those of the source.
func (in Install) bundle(name string, folder rules.Folder) (*corev1.ConfigMap, error) {
	configMap := &corev1.ConfigMap{ObjectMeta: in.meta(in.Namespace, name), Data: map[string]string{}, BinaryData: map[string][]byte{}}
	size := 0
	largest := ""
	for _, file := range slices.Sorted(maps.Keys(folder.Files)) {
		data := folder.Files[file]
		if len(validation.IsConfigMapKey(file)) > 0 {
			return nil, fmt.Errorf("%s: %q cannot be a key of a ConfigMap; rename the file with letters, digits, -, _ and . only", folder.Path, file)
		}
		if utf8.Valid(data) {
			configMap.Data[file] = string(data)
		} else {
			configMap.BinaryData[file] = data
		}
		size += len(data)
		if len(data) > len(folder.Files[largest]) {
			largest = file
		}
	}
	if size > corev1.MaxSecretSize {
		return nil, fmt.Errorf("%s has %d bytes, and a ConfigMap holds %d (1 MiB); its largest file is %s, with %d: install its CRDs separately, or split the bundle",
			folder.Path, size, corev1.MaxSecretSize, largest, len(folder.Files[largest]))
	}
	return configMap, nil
}

// paramValues is the content of a parameters file: values by bundle and name.
type paramValues map[string]map[string]any

func (p paramValues) set(bundle, name string, value any) {
	if p[bundle] == nil {
		p[bundle] = map[string]any{}
	}
	p[bundle][name] = value
}

// encodeOnly returns a parameters file with the values of one bundle.
func (p paramValues) encodeOnly(bundle string) ([]byte, error) {
	only := paramValues{}
	if len(p[bundle]) > 0 {
		only[bundle] = p[bundle]
	}
	return yaml.Marshal(only)
}

// givenParams leaves out the values that were not given, so that those follow their bundle's defaults.
func (in Install) givenParams() (plain, secret paramValues) {
	plain = paramValues{}
	secret = paramValues{}
	for _, b := range in.Bundles {
		for _, name := range in.Params.Given(b.Name) {
			value := b.Params[name]
			if slices.Contains(b.SecretParams, name) {
				secret.set(b.Name, name, value)
			} else {
				plain.set(b.Name, name, value)
			}
		}
	}
	return plain, secret
}

func (in Install) params() ([]runtime.Object, error) {
	plain, secret := in.givenParams()
	plainText, plainErr := yaml.Marshal(plain)
	secretText, secretErr := yaml.Marshal(secret)
	meta := in.meta(in.Namespace, in.paramsName())
	return []runtime.Object{
		&corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{paramsFile: string(plainText)}},
		&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{secretParamsFile: secretText}},
	}, errors.Join(plainErr, secretErr)
}
