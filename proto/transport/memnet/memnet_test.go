package memnet

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

const addr = "10.0.0.1:7000"

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func connected(t *testing.T, n *Net) (udp net.PacketConn, client, server net.Conn) {
	udp, tcp, err := n.Bind(addr)
	expect(t, "bind", err, nil)
	client, err = n.NewHost().DialTCP(t.Context(), addr)
	expect(t, "dial", err, nil)
	server, err = tcp.Accept()
	expect(t, "accept", err, nil)
	return udp, client, server
}

func TestKillResetsPeersSendsNothingMoreAndFreesThePort(t *testing.T) {
	n := New()
	udp, client, server := connected(t, n)
	_, _, err := n.Bind(addr)
	expect(t, "a second bind", err, syscall.EADDRINUSE)

	n.Kill(addr)
	_, err = server.Write([]byte{1})
	expect(t, "the relay's write", err, net.ErrClosed)
	_, err = udp.WriteTo([]byte{1}, udp.LocalAddr())
	expect(t, "the relay's packet", err, net.ErrClosed)
	_, err = client.Read(make([]byte, 1))
	expect(t, "the peer's read", err, syscall.ECONNRESET)
	_, err = n.NewHost().DialTCP(t.Context(), addr)
	expect(t, "a dial", err, syscall.ECONNREFUSED)

	// The dead relay's late Close must not touch its successor.
	connected(t, n)
	udp.Close()
	if len(n.sockets) != 1 {
		t.Errorf("%d sockets are open", len(n.sockets))
	}
}

func TestFullWindowBlocksTheWriterAndCloseLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, client, server := connected(t, New())
		expect(t, "the deadline", client.SetDeadline(time.Now().Add(time.Second)), nil)
		_, err := client.Write(make([]byte, window))
		expect(t, "the first write", err, nil)
		_, err = client.Write([]byte{1})
		expect(t, "the second write", err, os.ErrDeadlineExceeded)
		client.Close()
		if got, err := io.ReadAll(server); len(got) != window || err != nil {
			t.Errorf("read %d bytes, then %v", len(got), err)
		}
	})
}
