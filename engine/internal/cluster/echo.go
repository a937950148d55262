package cluster

import (
	"bytes"
	"hash/maphash"
	"maps"
	"sync/atomic"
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
		return forOwner(first.value.(map[string]any))
	}
	content := parseObject(data)
	if _, isObject := content["metadata"].(map[string]any); !isObject {
		return content
	}
	slot.Store(&shared{hash, content})
	return forOwner(content)
}

// forOwner copies the two maps of an object that are its owner's to change.
func forOwner(content map[string]any) map[string]any {
	content = maps.Clone(content)
	content["metadata"] = maps.Clone(content["metadata"].(map[string]any))
	return content
}
