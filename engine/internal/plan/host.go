package plan

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"golang.org/x/crypto/ssh"

	"github.com/operon-dev/operon/celfuncs"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// host supplies the engine's variables and functions to trees.
type host struct{ e *Evaluation }

func (h host) Variable(name string) (any, error) {
	switch name {
	case "steps":
		return lazyMap(h.e.stepNames, h.e.step), nil
	case "sources":
		return h.sourcesOf(h.e.bundle), nil
	}
	if value, ok := h.e.variables[name]; ok {
		return value, nil
	}
	return nil, fmt.Errorf("%s has no value here", name)
}

func (h host) Source(name string) (rules.SourceValue, error) { return h.sourceOf(h.e.bundle, name) }

func (h host) sourcesOf(b *rules.Bundle) ref.Val {
	names := func() (names []string) {
		for _, s := range b.Sources {
			names = append(names, s.Name)
		}
		return names
	}
	return lazyMap(names, func(name string) ref.Val {
		if s, err := h.sourceOf(b, name); err == nil {
			return s
		}
		return nil
	})
}

func (h host) sourceOf(b *rules.Bundle, name string) (rules.SourceValue, error) {
	for _, s := range b.Sources {
		if s.Name == name {
			return newSource(h.e, s, object.Cluster{}), nil
		}
	}
	return nil, fmt.Errorf("no source is named %s", name)
}

// callCosts has the functions that do more than look something up.
var callCosts = map[string]celfuncs.Cost{
	"owners":  {Units: 2000},
	"random":  celfuncs.TextCost(1024),
	"keyPair": {Units: 1_000_000, Bytes: 4096},
}

func (h host) Call(function string, args []ref.Val) (any, error) {
	if err := h.e.frame.Spend(callCosts[function]); err != nil {
		return nil, err
	}
	switch function {
	case "now":
		return types.Timestamp{Time: h.e.world.Now()}, nil
	case "reached":
		return h.reached(args[0])
	case "owners":
		return owners(args[0], args[1])
	case "kubernetesVersion":
		return h.e.world.KubernetesVersion()
	case "random":
		return h.random(args[0])
	case "keyPair":
		return h.keyPair()
	}
	return nil, fmt.Errorf("no function is named %s", function)
}

func (h host) reached(arg ref.Val) (bool, error) {
	t, ok := arg.ConvertToType(types.TimestampType).(types.Timestamp)
	if !ok {
		return false, errors.New("reached() takes a timestamp")
	}
	if t.After(h.e.world.Now()) {
		h.e.world.WakeAt(t.Time)
		return false, nil
	}
	return true, nil
}

func (h host) random(arg ref.Val) (string, error) {
	n, ok := arg.(types.Int)
	if !ok || n < 1 || n > 1024 {
		return "", errors.New("random() takes a length from 1 to 1024")
	}
	var text strings.Builder
	for text.Len() < int(n) {
		text.WriteString(strings.ToLower(h.e.world.RandomText()))
	}
	return text.String()[:n], nil
}

func (h host) keyPair() (map[string]any, error) {
	if h.e.sketching {
		return map[string]any{"private": "", "public": ""}, nil
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	public, err := ssh.NewPublicKey(&key.PublicKey)
	if err != nil {
		return nil, err
	}
	private := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	h.e.ConcealText(private)
	return map[string]any{"private": private, "public": string(ssh.MarshalAuthorizedKey(public))}, nil
}

// owners follows owner references upward, through the given sources.
func owners(start, through ref.Val) ([]any, error) {
	native, err := celfuncs.Native(start)
	current, isObject := native.(map[string]any)
	sources, isList := through.(traits.Lister)
	if err != nil || !isObject || !isList {
		return nil, errors.New("owners() takes an object and a list of sources")
	}
	chain := []any{}
	seen := []string{object.Text(current, "metadata", "uid")}
	for current != nil {
		owner := nearestOwner(current)
		if owner == nil || slices.Contains(seen, object.Text(owner, "uid")) {
			break
		}
		chain = append(chain, owner)
		seen = append(seen, object.Text(owner, "uid"))
		if current, err = findOwner(sources, object.Text(current, "metadata", "namespace"), owner); err != nil {
			return nil, err
		}
	}
	return chain, nil
}

// nearestOwner returns the controller, or else the first owner.
func nearestOwner(data map[string]any) (first map[string]any) {
	references, _ := object.At(data, "metadata", "ownerReferences").([]any)
	for _, r := range references {
		owner, _ := r.(map[string]any)
		if owner["controller"] == true {
			return owner
		}
		if first == nil {
			first = owner
		}
	}
	return first
}

func findOwner(sources traits.Lister, namespace string, owner map[string]any) (map[string]any, error) {
	for it := sources.Iterator(); it.HasNext() == types.True; {
		s, ok := it.Next().(*source)
		if !ok {
			return nil, errors.New("owners() takes a list of sources")
		}
		if !s.spec.Covers(object.Text(owner, "apiVersion"), object.Text(owner, "kind")) {
			continue
		}
		if served, err := s.e.world.Served(s.spec, s.in); err != nil || !served {
			return nil, err
		}
		found, err := s.find(Lookup{Namespace: namespace, Name: object.Text(owner, "name")})
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && string(found[0].GetUID()) == object.Text(owner, "uid") {
			return found[0].Data(), nil
		}
	}
	return nil, nil
}

func celValue(value any, err error) ref.Val {
	if err != nil {
		return types.WrapErr(err)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}
