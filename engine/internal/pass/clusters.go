package pass

import (
	"slices"

	"github.com/operon-dev/operon/engine/internal/decide"
	"github.com/operon-dev/operon/engine/internal/object"
	"github.com/operon-dev/operon/rules"
)

// recordedClusters returns the other clusters in which the parent may have children of the rule.
func (p *pass) recordedClusters() (clusters []object.Cluster) {
	if len(p.in.Rule.RemoteKinds) == 0 {
		return nil
	}
	// The annotation is the tenant's to edit, so it may lead no further than the rule's steps can.
	home := p.in.Target.Namespace
	crosses := home == "" || slices.ContainsFunc(p.rule.AllSteps, func(s *rules.Step) bool { return s.CrossNamespace })
	byRule := object.RecordedClusters(p.parent.Object)
	for _, id := range append([]string{p.parent.Lineage.ID}, p.parent.Lineage.Forebears...) {
		for _, c := range byRule[id] {
			if c.Name != "" && (crosses || c.Namespace == home) && !slices.Contains(clusters, c) {
				clusters = append(clusters, c)
			}
		}
	}
	return clusters
}

// useCluster records a cluster on the parent, before the first write there.
func (p *pass) useCluster(s *rules.Step, c object.Cluster) error {
	if c.IsHost() || s.Keep || slices.Contains(p.clusters, c) {
		return nil
	}
	if recorded := p.recordedClusters(); !slices.Contains(recorded, c) {
		if err := p.recordClusters(append(recorded, c)); err != nil {
			return err
		}
	}
	p.clusters = append(p.clusters, c)
	return nil
}

// forgetUnusedClusters takes the clusters off the record that can be reached, and hold none of the children.
func (p *pass) forgetUnusedClusters(children []child) error {
	recorded := p.recordedClusters()
	if len(recorded) == 0 {
		return nil
	}
	var used []object.Cluster
	for _, c := range recorded {
		_, unreachable := p.reads.Cluster(c)
		holdsChild := slices.ContainsFunc(children, func(child child) bool { return child.Target.Cluster == c && !child.Claim.Keep })
		if unreachable != nil || holdsChild || slices.Contains(p.clusters, c) {
			used = append(used, c)
		}
	}
	return p.recordClusters(used)
}

func (p *pass) recordClusters(clusters []object.Cluster) error {
	lineage := p.parent.Lineage
	byRule := object.RecordedClusters(p.parent.Object)
	for _, id := range lineage.Forebears {
		delete(byRule, id)
	}
	delete(byRule, lineage.ID)
	if len(clusters) > 0 {
		byRule[lineage.ID] = clusters
	}
	_, err := p.submit(decide.Annotate(p.in.Target, p.parent.Object, object.ClustersAnnotation, object.EncodeClusters(byRule)))
	return err
}
