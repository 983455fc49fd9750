// Package memnet is a network in memory, with no delay and no loss of its own.
// It works in the virtual time of testing/synctest. Addresses are IP:PORT.
package memnet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"syscall"
)

const firstFreePort = 49152

// A Net joins relays and hosts.
type Net struct {
	mu       sync.Mutex
	sockets  map[netip.AddrPort]*packetConn
	servers  map[netip.AddrPort]*listener // closed ones too, for Kill
	lastHost netip.Addr
	lastPort uint16
}

// New returns an empty network.
func New() *Net {
	return &Net{
		sockets:  map[netip.AddrPort]*packetConn{},
		servers:  map[netip.AddrPort]*listener{},
		lastHost: netip.AddrFrom4([4]byte{10, 1, 0, 0}),
	}
}

// Bind is transport.Bind on this network. An address is free again once both its sockets are closed.
func (n *Net) Bind(addr string) (net.PacketConn, net.Listener, error) {
	local, err := netip.ParseAddrPort(addr)
	if err != nil {
		return nil, nil, fmt.Errorf("bind %s: %w", addr, err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if local.Port() == 0 {
		local = n.freePort(local.Addr())
	}
	if n.inUse(local) {
		return nil, nil, fmt.Errorf("bind %s: %w", addr, syscall.EADDRINUSE)
	}
	n.servers[local] = newListener(n, local)
	return n.newPacketConn(local), n.servers[local], nil
}

// Kill closes every socket of the relay at addr in one step, as the death of
// its process would. Nothing more is sent, and its TCP peers see a reset.
func (n *Net) Kill(addr string) {
	local, _ := netip.ParseAddrPort(addr)
	n.mu.Lock()
	defer n.mu.Unlock()
	if socket := n.sockets[local]; socket != nil {
		socket.close()
	}
	if server := n.servers[local]; server != nil {
		server.kill()
	}
}

func (n *Net) inUse(addr netip.AddrPort) bool {
	return n.sockets[addr] != nil || n.servers[addr].open()
}

func (n *Net) freePort(ip netip.Addr) netip.AddrPort {
	for {
		n.lastPort = max(n.lastPort+1, firstFreePort)
		if addr := netip.AddrPortFrom(ip, n.lastPort); !n.inUse(addr) {
			return addr
		}
	}
}

// A Host dials from one IP address. It is a transport.Network.
type Host struct {
	net *Net
	ip  netip.Addr
}

// NewHost returns a host with an address of its own, from 10.1.0.1 up.
func (n *Net) NewHost() *Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lastHost = n.lastHost.Next()
	return n.HostAt(n.lastHost)
}

// HostAt returns a host with the given address.
func (n *Net) HostAt(ip netip.Addr) *Host { return &Host{n, ip} }

// DialTCP implements transport.Network. A port that nobody listens on refuses.
func (h *Host) DialTCP(ctx context.Context, addr string) (net.Conn, error) {
	remote, err := resolve(ctx, addr)
	if err != nil {
		return nil, err
	}
	h.net.mu.Lock()
	defer h.net.mu.Unlock()
	if server := h.net.servers[remote]; server.open() && len(server.backlog) < maxBacklog {
		return server.connect(h.net.freePort(h.ip)), nil
	}
	return nil, fmt.Errorf("dial tcp %s: %w", addr, syscall.ECONNREFUSED)
}

// DialUDP implements transport.Network. Packets to a closed port vanish.
func (h *Host) DialUDP(ctx context.Context, addr string) (net.PacketConn, net.Addr, error) {
	remote, err := resolve(ctx, addr)
	if err != nil {
		return nil, nil, err
	}
	h.net.mu.Lock()
	defer h.net.mu.Unlock()
	return h.net.newPacketConn(h.net.freePort(h.ip)), net.UDPAddrFromAddrPort(remote), nil
}

func resolve(ctx context.Context, addr string) (netip.AddrPort, error) {
	remote, err := netip.ParseAddrPort(addr)
	if err != nil {
		return remote, fmt.Errorf("dial %s: %w", addr, err)
	}
	return remote, ctx.Err()
}
