package bench

import (
	"context"
	"net"
	"runtime"

	"github.com/linkhold/linkhold/proto/transport"
)

// A sharedHost is the system's network for adapters that share one process.
// Real ones have a processor each. Thousands that dial here at once would leave
// no time to finish a handshake, and so dial again for ever. Each dial therefore
// lets the process's other work go first. It never waits for the relay.
type sharedHost struct {
	transport.SystemNetwork
	turn chan struct{}
}

// oneHost puts every adapter on the same sharedHost.
func oneHost() func() transport.Network {
	host := sharedHost{turn: make(chan struct{}, 1)}
	return func() transport.Network { return host }
}

func (h sharedHost) giveWay(ctx context.Context) error {
	select {
	case h.turn <- struct{}{}:
		runtime.Gosched()
		<-h.turn
	case <-ctx.Done():
	}
	return ctx.Err()
}

// DialTCP implements transport.Network.
func (h sharedHost) DialTCP(ctx context.Context, addr string) (net.Conn, error) {
	if err := h.giveWay(ctx); err != nil {
		return nil, err
	}
	return h.SystemNetwork.DialTCP(ctx, addr)
}

// DialUDP implements transport.Network.
func (h sharedHost) DialUDP(ctx context.Context, addr string) (net.PacketConn, net.Addr, error) {
	if err := h.giveWay(ctx); err != nil {
		return nil, nil, err
	}
	return h.SystemNetwork.DialUDP(ctx, addr)
}
