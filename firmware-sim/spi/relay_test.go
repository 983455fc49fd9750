package spi_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync"
	"testing"
	"time"

	firmware "github.com/linkhold/linkhold/firmware-sim"
	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/proto/transport/memnet"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A scriptedRelay says what a test tells it to, so that codes and generations
// can be those of a recording. By itself it only acknowledges events.
type scriptedRelay struct {
	t        *testing.T
	listener *transport.Listener
	conn     *transport.Conn
	served   sync.WaitGroup
	heard    chan string
}

// startAdapter returns a real adapter, and the relay that it will dial.
func startAdapter(t *testing.T, name string) (*firmware.Adapter, *scriptedRelay) {
	const addr = "10.0.0.1:7000"
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	der := must(x509.CreateCertificate(rand.Reader, new(x509.Certificate), new(x509.Certificate), key.Public(), key))
	network := memnet.New()
	udp, tcp, err := network.Bind(addr)
	if err != nil {
		t.Fatal(err)
	}
	r := &scriptedRelay{t: t, heard: make(chan string, 100), listener: must(transport.Listen(transport.ListenConfig{
		UDP: udp, TCP: tcp, TLS: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}},
	}))}
	adapter := must(firmware.New(firmware.Config{
		Relay: transport.URL{Addr: addr, Token: "t", Pin: transport.Pin(must(x509.ParseCertificate(der)))},
		Name:  name, Network: network.NewHost(), Transport: transport.WebSocket,
	}))
	t.Cleanup(func() {
		adapter.Close()
		r.served.Wait()
		r.listener.Close()
	})
	return adapter, r
}

func (r *scriptedRelay) accept() {
	r.conn = must(r.listener.Accept(r.t.Context()))
	r.served.Go(func() { _ = r.conn.Serve(r) })
}

func (r *scriptedRelay) send(frames ...proto.Frame) {
	for _, f := range frames {
		r.conn.Send(f)
	}
	time.Sleep(time.Millisecond)
}

// hears checks the frames that have come since the last check.
func (r *scriptedRelay) hears(want ...proto.Frame) {
	r.t.Helper()
	time.Sleep(time.Millisecond)
	if len(r.heard) != len(want) {
		r.t.Errorf("the relay got %d frames, want %d", len(r.heard), len(want))
	}
	for i := 0; len(r.heard) > 0; i++ {
		if got := <-r.heard; i >= len(want) || got != describe(want[i]) {
			r.t.Errorf("frame %d is %s, want %+v", i, got, want)
		}
	}
}

func describe(f proto.Frame) string { return fmt.Sprintf("%T%+v", f, f) }

func (r *scriptedRelay) State(s proto.State) { r.Frame(proto.Data{State: s}) }
func (r *scriptedRelay) Invalid(err error)   { r.t.Error(err) }

func (r *scriptedRelay) Frame(f proto.Frame) {
	switch event := f.(type) {
	case proto.Heartbeat:
		return
	case proto.Reliable:
		r.conn.Send(proto.ServerAck{Seq: event.Seq})
		f = proto.Reliable{Data: event.Data}
	}
	r.heard <- describe(f)
}
