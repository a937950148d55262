package cluster

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// parseList reads a page item by item, so that the items share their equal parts. The
// stock decoder builds the whole page twice, unshared. It gives false for anything but a list.
func parseList(data []byte, into *unstructured.UnstructuredList) bool {
	var page struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   json.RawMessage   `json:"metadata"`
		Items      []json.RawMessage `json:"items"`
	}
	if utiljson.Unmarshal(data, &page) != nil {
		return false
	}
	itemKind, isList := strings.CutSuffix(page.Kind, "List")
	metadata := parseObject(page.Metadata)
	if !isList || metadata == nil {
		return false
	}
	items := make([]unstructured.Unstructured, len(page.Items))
	for i, text := range page.Items {
		item := parseObject(text)
		if item == nil {
			return false
		}
		if item["apiVersion"] == nil && item["kind"] == nil { // as in the lists of built-in kinds
			item["apiVersion"] = page.APIVersion
			item["kind"] = itemKind
		}
		items[i].Object = item
	}
	into.Object = map[string]any{"apiVersion": page.APIVersion, "kind": page.Kind, "metadata": metadata}
	into.Items = items
	return true
}
