package relay_test

import (
	"errors"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/linkhold/linkhold/proto/transport"
)

// An untunable socket has no way to ask for a larger buffer.
type untunable struct {
	net.PacketConn
	syscall.Conn
}

func TestAHostThatCannotBeTunedGetsOneHint(t *testing.T) {
	cfg := hostConfig(t)
	cfg.Bind = func(addr string) (net.PacketConn, net.Listener, error) {
		udp, tcp, err := transport.Bind(addr)
		socket, ok := udp.(*net.UDPConn)
		if !ok {
			return nil, nil, errors.Join(err, errors.New("there is no UDP socket"))
		}
		return untunable{socket, socket}, tcp, socket.SetReadBuffer(208 << 10)
	}
	_, log := startLogged(t, cfg)
	equal(t, strings.Count(log, "net.core.rmem_max"), 1)
}
