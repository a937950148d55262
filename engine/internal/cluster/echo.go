package cluster

import (
	"bytes"
	"hash/maphash"
	"maps"
	"sync/atomic"
)

// Each object that operon writes comes back twice, in the reply and in a watch event. Whichever comes second is not parsed.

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
	if first := slot.Load(); first != nil && first.hash == hash && slot.CompareAndSwap(first, nil) {
		return first.value.(map[string]any)
	}
	content := parseObject(data)
	if metadata, isObject := content["metadata"].(map[string]any); isObject {
		// These two maps are their owner's to change.
		second := maps.Clone(content)
		second["metadata"] = maps.Clone(metadata)
		slot.Store(&shared{hash, second})
	}
	return content
}
