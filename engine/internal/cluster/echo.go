package cluster

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"

	"github.com/operon-dev/operon/engine/internal/object"
)

// Each object that operon writes comes back in the reply, and in an event of each watch that selects it. Only the first is parsed.

// maxEchoed is the size of the largest text that is kept for that. With echoes it bounds what they keep alive.
const maxEchoed = 16 << 10

var echoes [128]atomic.Pointer[shared]

// parseOnce is parseObject for a text that may just have been parsed.
func parseOnce(data []byte) map[string]any {
	if len(data) > maxEchoed {
		return parseObject(data)
	}
	hash := maphash.Bytes(seed, bytes.TrimSpace(data))
	slot := &echoes[hash%uint64(len(echoes))]
	if first := slot.Load(); first != nil && first.hash == hash {
		return object.Detached(first.value.(map[string]any))
	}
	content := parseObject(data)
	if _, isObject := content["metadata"].(map[string]any); !isObject {
		return content
	}
	slot.Store(&shared{hash, content})
	return object.Detached(content)
}
