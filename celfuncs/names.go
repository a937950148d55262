package celfuncs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/util/validation"
)

// These results end up in the names and labels of live objects. Changing how
// one is computed would replace those objects in every cluster that upgrades.
func nameFunctions() []cel.EnvOption {
	return []cel.EnvOption{
		global("sha256", 1, cel.StringType, onText(func(s string) (string, error) { return sha256Hex(s), nil })),
		global("hash", 1, cel.StringType, func(args []ref.Val) (any, error) {
			sum, err := digest(args[0])
			return hex.EncodeToString(sum[:8]), err
		}),
		global("fnv32a", 1, cel.StringType, onText(fnv32a)),
		global("shortName", 2, cel.StringType, func(args []ref.Val) (any, error) {
			text, err := asText(args[0], "the text")
			if err != nil {
				return nil, err
			}
			maxLength, err := asInt(args[1], "the length")
			if err != nil {
				return nil, err
			}
			return shortName(text, maxLength)
		}),
	}
}

func sha256Hex(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

func fnv32a(s string) (string, error) {
	hash := fnv.New32a()
	_, err := hash.Write([]byte(s))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// digest is the SHA-256 of v's canonical JSON.
func digest(v any) ([sha256.Size]byte, error) {
	data, err := canonicalJSON(v)
	return sha256.Sum256(data), err
}

const suffixLength = 8

func shortName(text string, maxLength int64) (string, error) {
	if maxLength < suffixLength || maxLength > int64(validation.DNS1123LabelMaxLength) {
		return "", fmt.Errorf("the length must be from 8 to 63, not %d", maxLength)
	}
	if len(text) <= int(maxLength) && len(validation.IsDNS1123Label(text)) == 0 {
		return text, nil
	}
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	room := max(int(maxLength)-suffixLength-1, 0)
	stem = strings.TrimRight(stem[:min(len(stem), room)], "-")
	return strings.TrimPrefix(stem+"-"+sha256Hex(text)[:suffixLength], "-"), nil
}
