//go:build linux

package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func (p *Pod) volumePath(name string) string { return filepath.Join(p.dir, "volumes", name) }

// makeVolumeLocked makes a volume's folder. Later changes of a ConfigMap or a Secret do not reach it.
func (p *Pod) makeVolumeLocked(volume corev1.Volume) error {
	dir := p.volumePath(volume.Name)
	switch {
	case volume.EmptyDir != nil:
		return makeFolder(dir, 0o777)
	case volume.ConfigMap != nil:
		source := volume.ConfigMap
		return p.projectLocked(dir, dataSource{"ConfigMap", source.Name}, source.Items, source.DefaultMode)
	case volume.Secret != nil:
		source := volume.Secret
		return p.projectLocked(dir, dataSource{"Secret", source.SecretName}, source.Items, source.DefaultMode)
	}
	return errors.New("only emptyDir, configMap and secret are supported")
}

func (p *Pod) projectLocked(dir string, source dataSource, items []corev1.KeyToPath, defaultMode *int32) error {
	data, found := p.node.data[source]
	if !found {
		return fmt.Errorf("there is no %s %s", source.kind, source.name)
	}
	if len(items) == 0 {
		for key := range data {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	if err := makeFolder(dir, 0o755); err != nil {
		return err
	}
	for _, item := range items {
		content, found := data[item.Key]
		if !found {
			return fmt.Errorf("%s %s has no key %s", source.kind, source.name, item.Key)
		}
		mode := ptr.Deref(item.Mode, ptr.Deref(defaultMode, 0o644))
		if err := writeFile(filepath.Join(dir, item.Path), content, fs.FileMode(mode)); err != nil {
			return err
		}
	}
	return nil
}

// mountOf finds the source of a volume mount. As with a kubelet, a subPath that is missing becomes a folder.
func (p *Pod) mountOf(wanted corev1.VolumeMount) (mount, error) {
	volume := p.volumePath(wanted.Name)
	info, err := os.Stat(volume)
	if err != nil {
		return mount{}, fmt.Errorf("the pod has no volume %s", wanted.Name)
	}
	m := mount{Source: filepath.Join(volume, wanted.SubPath), Target: wanted.MountPath, ReadOnly: wanted.ReadOnly}
	if _, err := os.Stat(m.Source); errors.Is(err, fs.ErrNotExist) {
		return m, makeFolder(m.Source, info.Mode())
	}
	return m, nil
}

// makeFolder gives a folder exactly this mode, whatever the umask.
func makeFolder(path string, mode fs.FileMode) error {
	return errors.Join(os.MkdirAll(path, 0o755), os.Chmod(path, mode))
}

// writeFile gives a file exactly this mode. It replaces a link instead of following it.
func writeFile(path string, content []byte, mode fs.FileMode) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path), os.WriteFile(path, content, mode), os.Chmod(path, mode))
}
