package memnet

import (
	"bytes"
	"net"
	"net/netip"
	"time"
)

// maxPackets is a socket's receive buffer.
const maxPackets = 8192

type packet struct {
	from *net.UDPAddr
	data []byte
}

type packetConn struct {
	net     *Net
	local   *net.UDPAddr
	reading waiter
	inbox   []packet
	closed  bool
}

func (n *Net) newPacketConn(local netip.AddrPort) *packetConn {
	c := &packetConn{net: n, local: net.UDPAddrFromAddrPort(local)}
	c.reading.L = &n.mu
	n.sockets[local] = c
	return c
}

func (c *packetConn) ReadFrom(p []byte) (int, net.Addr, error) {
	c.net.mu.Lock()
	defer c.net.mu.Unlock()
	if err := c.reading.await(func() bool { return c.closed || len(c.inbox) > 0 }); err != nil {
		return 0, nil, err
	}
	if c.closed {
		return 0, nil, net.ErrClosed
	}
	next := c.inbox[0]
	c.inbox[0], c.inbox = packet{}, c.inbox[1:]
	return copy(p, next.data), next.from, nil
}

func (c *packetConn) WriteTo(p []byte, addr net.Addr) (int, error) {
	remote, ok := addr.(*net.UDPAddr)
	if !ok {
		return 0, net.InvalidAddrError("not a UDP address")
	}
	c.net.mu.Lock()
	defer c.net.mu.Unlock()
	if c.closed {
		return 0, net.ErrClosed
	}
	to := c.net.sockets[netip.AddrPortFrom(remote.AddrPort().Addr().Unmap(), uint16(remote.Port))]
	if to != nil && len(to.inbox) < maxPackets {
		to.inbox = append(to.inbox, packet{c.local, bytes.Clone(p)})
		to.reading.Signal()
	}
	return len(p), nil
}

func (c *packetConn) Close() error {
	c.net.mu.Lock()
	defer c.net.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	c.close()
	return nil
}

func (c *packetConn) close() {
	c.closed, c.inbox = true, nil
	delete(c.net.sockets, c.local.AddrPort())
	c.reading.Broadcast()
}

func (c *packetConn) LocalAddr() net.Addr               { return c.local }
func (c *packetConn) SetDeadline(t time.Time) error     { return c.reading.setDeadline(t) }
func (c *packetConn) SetReadDeadline(t time.Time) error { return c.reading.setDeadline(t) }

// A write never waits.
func (c *packetConn) SetWriteDeadline(time.Time) error { return nil }

// quic-go logs a warning about a socket that lacks these two.
func (c *packetConn) SetReadBuffer(int) error  { return nil }
func (c *packetConn) SetWriteBuffer(int) error { return nil }
