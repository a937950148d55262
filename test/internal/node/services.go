//go:build linux

package node

import (
	"cmp"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	namespace = "default"
	domain    = namespace + ".svc.cluster.local"
)

type service struct {
	spec    corev1.ServiceSpec
	address netip.Addr // of no use to a headless one
}

func (n *Node) storeServiceLocked(definition *corev1.Service) {
	if n.services[definition.Name] == nil {
		n.services[definition.Name] = &service{address: nthAddress(serviceRange.Addr(), len(n.services)+1)}
	}
	n.services[definition.Name].spec = definition.Spec
}

func (s *service) headless() bool { return s.spec.ClusterIP == corev1.ClusterIPNone }

func (n *Node) endpointsLocked(s *service) []*Pod {
	var endpoints []*Pod
	for _, pod := range n.podsLocked() {
		selected := len(s.spec.Selector) > 0 && labels.SelectorFromSet(s.spec.Selector).Matches(labels.Set(pod.definition.Labels))
		if selected && (pod.readyLocked() || s.spec.PublishNotReadyAddresses) {
			endpoints = append(endpoints, pod)
		}
	}
	return endpoints
}

// resolve returns the addresses of SERVICE.DOMAIN. or HOSTNAME.SERVICE.DOMAIN.
func (n *Node) resolve(name string) []netip.Addr {
	name, inCluster := strings.CutSuffix(strings.ToLower(name), "."+domain+".")
	if !inCluster {
		return nil
	}
	hostname, serviceName, isPod := strings.Cut(name, ".")
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.services[cmp.Or(serviceName, name)]
	if s == nil {
		return nil
	}
	if !isPod && !s.headless() {
		return []netip.Addr{s.address}
	}
	var addresses []netip.Addr
	for _, pod := range n.endpointsLocked(s) {
		spec := pod.definition.Spec
		if !isPod || (spec.Hostname == hostname && spec.Subdomain == serviceName) {
			addresses = append(addresses, pod.address)
		}
	}
	return addresses
}

// serveDNS answers the pods on the router's address, until the test ends.
func (n *Node) serveDNS() error {
	var conn *net.UDPConn
	err := n.router.do(func() (err error) {
		conn, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(routerAddress, 53)))
		return err
	})
	if err != nil {
		return err
	}
	n.t.Cleanup(func() { _ = conn.Close() })
	go func() {
		query := make([]byte, 4096)
		for {
			size, client, err := conn.ReadFrom(query)
			if err != nil {
				return
			}
			if reply, err := n.answer(query[:size]); err == nil {
				_, _ = conn.WriteTo(reply, client) // the client asks again
			}
		}
	}()
	return nil
}

func (n *Node) answer(packet []byte) ([]byte, error) {
	var query dnsmessage.Message
	if err := query.Unpack(packet); err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true, RCode: dnsmessage.RCodeNameError},
		Questions: query.Questions,
	}
	for _, question := range query.Questions {
		for _, address := range n.resolve(question.Name.String()) {
			reply.RCode = dnsmessage.RCodeSuccess
			if question.Type == dnsmessage.TypeA {
				reply.Answers = append(reply.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 1},
					Body:   &dnsmessage.AResource{A: address.As4()},
				})
			}
		}
	}
	return reply.Pack()
}
