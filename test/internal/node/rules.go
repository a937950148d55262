//go:build linux

package node

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// The router's own packets, which are the probes, pass neither chain.
const ruleset = `flush ruleset
table ip node {
chain services {
type nat hook prerouting priority dstnat
%s
}
chain policies {
type filter hook forward priority filter
ct state established,related accept
%s
}
}
`

// loadRulesLocked replaces the router's rules. Connections that are open stay so.
func (n *Node) loadRulesLocked() error {
	var policyRules []string
	for _, pod := range n.podsLocked() {
		rules, err := n.ingressRulesLocked(pod)
		if err != nil {
			return err
		}
		policyRules = append(policyRules, rules...)
	}
	script := fmt.Sprintf(ruleset, strings.Join(n.serviceRulesLocked(), "\n"), strings.Join(policyRules, "\n"))
	if script == n.rules {
		return nil
	}
	n.rules = script
	return n.router.feed(script, "nft", "-f", "-")
}

// serviceRulesLocked sends each port of a ClusterIP to the first endpoint that has it.
func (n *Node) serviceRulesLocked() []string {
	var rules []string
	for _, name := range slices.Sorted(maps.Keys(n.services)) {
		s := n.services[name]
		if s.headless() {
			continue
		}
		for _, port := range s.spec.Ports {
			for _, pod := range n.endpointsLocked(s) {
				if target, found := pod.portNumber(cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))); found {
					rules = append(rules, fmt.Sprintf("ip daddr %s %s dport %d dnat to %s:%d", s.address, protocolName(port.Protocol), port.Port, pod.address, target))
				}
			}
		}
	}
	return rules
}

// ingressRulesLocked accepts what the policies that select a pod allow, and then refuses the rest. A network plugin would
// drop it; a refusal lets a test tell a policy from a slow machine.
func (n *Node) ingressRulesLocked(pod *Pod) ([]string, error) {
	var rules []string
	isolated := false
	for _, policy := range n.policies {
		if err := checkPolicy(policy.Spec); err != nil {
			return nil, fmt.Errorf("NetworkPolicy %s: %w", policy.Name, err)
		}
		if !selects(&policy.Spec.PodSelector, pod.definition.Labels) {
			continue
		}
		isolated = true
		for _, ingress := range policy.Spec.Ingress {
			for _, source := range n.podsLocked() {
				if !admits(ingress.From, source) {
					continue
				}
				for _, match := range portMatches(ingress.Ports, pod) {
					rules = append(rules, fmt.Sprintf("ip saddr %s ip daddr %s %s accept", source.address, pod.address, match))
				}
			}
		}
	}
	if isolated {
		rules = append(rules, fmt.Sprintf("ip daddr %s reject with icmp type admin-prohibited", pod.address))
	}
	return rules, nil
}

func checkPolicy(policy networkingv1.NetworkPolicySpec) error {
	if len(policy.Egress) > 0 || slices.Contains(policy.PolicyTypes, networkingv1.PolicyTypeEgress) {
		return errors.New("egress rules are not supported")
	}
	for _, ingress := range policy.Ingress {
		if slices.ContainsFunc(ingress.From, func(peer networkingv1.NetworkPolicyPeer) bool { return peer.IPBlock != nil }) {
			return errors.New("ipBlock is not supported")
		}
	}
	return nil
}

func admits(peers []networkingv1.NetworkPolicyPeer, source *Pod) bool {
	return len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
		return selects(peer.PodSelector, source.definition.Labels) &&
			selects(peer.NamespaceSelector, labels.Set{corev1.LabelMetadataName: namespace})
	})
}

// selects takes an absent selector to match everything, and a malformed one nothing.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

func portMatches(ports []networkingv1.NetworkPolicyPort, pod *Pod) []string {
	if len(ports) == 0 {
		return []string{""}
	}
	var matches []string
	for _, port := range ports {
		protocol := protocolName(ptr.Deref(port.Protocol, ""))
		if port.Port == nil {
			matches = append(matches, "ip protocol "+protocol)
		} else if first, found := pod.portNumber(*port.Port); found {
			matches = append(matches, fmt.Sprintf("%[1]s dport >= %[2]d %[1]s dport <= %[3]d", protocol, first, ptr.Deref(port.EndPort, first)))
		}
	}
	return matches
}

func protocolName(protocol corev1.Protocol) string {
	return strings.ToLower(string(cmp.Or(protocol, corev1.ProtocolTCP)))
}
