package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// A revision is kept in a Secret, since parameters may be secret.

const (
	revisionKey = "revision.json.gz"
	// maxUnpacked is more than the largest folder and parameters take in JSON.
	maxUnpacked = 32 << 20
)

// storedRevision is all that a revision is loaded from.
type storedRevision struct {
	Path  string            `json:"path"`
	Files map[string]string `json:"files,omitempty"`
	// Encoded has the files that are not UTF-8.
	Encoded map[string][]byte `json:"encoded,omitempty"`
	// Params are in the form of a parameters file, defaults included.
	Params json.RawMessage `json:"params"`
	// Hash is its revision without layers, and Layers are the bundles whose overlays it runs with.
	Hash   string           `json:"hash"`
	Layers []storedRevision `json:"layers,omitempty"`
}

// ErrLost says that a revision is not stored, or no longer loads.
var ErrLost = errors.New("the revision is lost")

func (s Store) revisionName(bundle, revision string) string {
	return s.nameOf(revisionContent, bundle) + "-" + revision
}

// SaveRevision stores a revision, unless it is stored already.
func (s Store) SaveRevision(ctx context.Context, b *rules.Bundle) error {
	name := s.revisionName(b.Name, b.Revision)
	if existing, err := s.get(ctx, revisionContent, name); existing != nil || err != nil {
		return err
	}
	packed, err := pack(b)
	if err != nil {
		return err
	}
	if len(packed) > corev1.MaxSecretSize {
		return fmt.Errorf("the bundle takes %d KiB when compressed, and a Secret holds at most 1024; split it", len(packed)>>10)
	}
	_, err = s.create(ctx, revisionContent, b.Name, name, map[string]any{revisionKey: base64.StdEncoding.EncodeToString(packed)})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func pack(b *rules.Bundle) ([]byte, error) {
	stored, err := storedOf(b)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(packer, encode(stored)); err != nil {
		return nil, err
	}
	err = packer.Close()
	return packed.Bytes(), err
}

func storedOf(b *rules.Bundle) (storedRevision, error) {
	byBundle := map[string]any{}
	if len(b.Params) > 0 {
		byBundle[b.Name] = b.Params
	}
	params, err := object.Encode(byBundle)
	if err != nil {
		return storedRevision{}, err
	}
	stored := storedRevision{Path: b.Folder.Path, Files: map[string]string{}, Encoded: map[string][]byte{}, Params: params, Hash: b.Alone().Revision}
	for name, data := range b.Folder.Files {
		if utf8.Valid(data) {
			stored.Files[name] = string(data)
		} else {
			stored.Encoded[name] = data
		}
	}
	for _, layer := range b.Layers {
		storedLayer, err := storedOf(layer)
		if err != nil {
			return storedRevision{}, err
		}
		stored.Layers = append(stored.Layers, storedLayer)
	}
	return stored, nil
}

// LoadRevision loads a stored revision with these constants. The error wraps ErrLost if trying again is no use.
func (s Store) LoadRevision(ctx context.Context, bundle, revision string, constants rules.Options) (*rules.Bundle, error) {
	name := s.revisionName(bundle, revision)
	secret, err := s.get(ctx, revisionContent, name)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, fmt.Errorf("%w: there is no Secret/%s/%s", ErrLost, s.Namespace, name)
	}
	b, err := unpack(object.Text(secret.Object, "data", revisionKey), constants)
	if err != nil {
		return nil, fmt.Errorf("%w: Secret/%s/%s does not load: %w", ErrLost, s.Namespace, name, err)
	}
	b.Revision = revision
	return b, nil
}

func unpack(encoded string, options rules.Options) (*rules.Bundle, error) {
	unpacker, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(unpacker, maxUnpacked))
	if err != nil {
		return nil, err
	}
	stored, err := decode[storedRevision](string(text))
	if err != nil {
		return nil, err
	}
	return stored.load(options)
}

func (stored storedRevision) load(options rules.Options) (*rules.Bundle, error) {
	folder := rules.Folder{Path: stored.Path, Files: map[string][]byte{}}
	maps.Copy(folder.Files, stored.Encoded)
	for name, data := range stored.Files {
		folder.Files[name] = []byte(data)
	}
	options.Params = rules.Params{}
	if err := options.Params.Parse("the stored parameters", stored.Params); err != nil {
		return nil, err
	}
	b, err := folder.Load(options)
	if err != nil {
		return nil, err
	}
	b.Revision = stored.Hash
	var layers []*rules.Bundle
	for _, storedLayer := range stored.Layers {
		layer, err := storedLayer.load(options)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return b.WithLayers(layers), nil
}

// KeepRevisions deletes a bundle's stored revisions but for some.
func (s Store) KeepRevisions(ctx context.Context, bundle string, keep ...string) error {
	secrets, err := s.list(ctx, revisionContent, bundle)
	for _, secret := range secrets {
		if !slices.ContainsFunc(keep, func(revision string) bool { return secret.GetName() == s.revisionName(bundle, revision) }) {
			err = errors.Join(err, s.delete(ctx, revisionContent, secret.GetName()))
		}
	}
	return err
}
