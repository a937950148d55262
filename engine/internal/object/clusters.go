package object

import "encoding/json"

// A parent records the other clusters that it has children in, before the
// first write there. Pruning can then reach one that no step names any more.

type clustersRecord struct {
	Format int                  `json:"v"`
	Rules  map[string][]Cluster `json:"rules"`
}

const clustersFormat = 1

// RecordedClusters returns the clusters that a parent has recorded, by bundle/rule. The map is the caller's.
func RecordedClusters(parent *Object) map[string][]Cluster {
	if parent == nil {
		return map[string][]Cluster{}
	}
	var record clustersRecord
	err := json.Unmarshal([]byte(parent.Annotation(ClustersAnnotation)), &record)
	if err != nil || record.Rules == nil {
		return map[string][]Cluster{} // if it was edited by hand, the steps record theirs again
	}
	return record.Rules
}

// EncodeClusters returns the value of ClustersAnnotation, or "" if there is nothing to record.
func EncodeClusters(byRule map[string][]Cluster) string {
	if len(byRule) == 0 {
		return ""
	}
	text, _ := json.Marshal(clustersRecord{clustersFormat, byRule}) // plain fields always encode
	return string(text)
}
