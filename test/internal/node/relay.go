//go:build linux

package node

import (
	"context"
	"io"
	"net"
)

// relay has an address on the pod's loopback lead to the same address on the host's, until the pod is killed.
func (p *Pod) relay(address string) error {
	var listener net.Listener
	err := p.netns.do(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	})
	if err != nil {
		return err
	}
	context.AfterFunc(p.ctx, func() { _ = listener.Close() })
	go func() {
		for {
			inside, err := listener.Accept()
			if err != nil {
				return
			}
			go splice(inside, address)
		}
	}()
	return nil
}

// splice copies both ways until either side ends. The client sees any error as a closed connection.
func splice(inside net.Conn, address string) {
	defer inside.Close()
	outside, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer outside.Close()
		_, _ = io.Copy(outside, inside)
	}()
	_, _ = io.Copy(inside, outside)
}
