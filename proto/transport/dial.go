package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/linkhold/linkhold/proto"
)

// headStart is how long QUIC has the race to itself.
const headStart = 250 * time.Millisecond

// A Transport says which carriers Dial may use. It can be a command-line flag.
type Transport uint8

// The transports. Auto races the other two, with a head start for QUIC.
const (
	Auto Transport = iota
	QUIC
	WebSocket
)

var transportNames = []string{"auto", "quic", "wss"}

// String returns "auto", "quic" or "wss".
func (t Transport) String() string {
	if t > WebSocket {
		return "unknown"
	}
	return transportNames[t]
}

// Set is the inverse of String.
func (t *Transport) Set(name string) error {
	i := slices.Index(transportNames, name)
	if i < 0 {
		return fmt.Errorf("the transport %q is not auto, quic or wss", name)
	}
	*t = Transport(i)
	return nil
}

// Type names the flag's values in help text.
func (*Transport) Type() string { return "auto|quic|wss" }

// DialConfig says what Dial connects to, and how.
type DialConfig struct {
	URL       URL
	Transport Transport
	// Network is the system's if nil.
	Network Network
}

// Dial connects to a relay; ctx bounds only the dialling. An error wraps
// proto.BadCertificate or proto.Unreachable.
func Dial(ctx context.Context, config DialConfig) (*Conn, error) {
	network, addr, trust := cmp.Or[Network](config.Network, SystemNetwork{}), config.URL.Addr, clientTLS(config.URL)
	overQUIC := func(ctx context.Context) (*Conn, error) { return dialQUIC(ctx, network, addr, trust) }
	overWebSocket := func(ctx context.Context) (*Conn, error) { return dialWebSocket(ctx, network, addr, trust) }

	var conn *Conn
	var err error
	switch config.Transport {
	case QUIC:
		conn, err = overQUIC(ctx)
	case WebSocket:
		conn, err = overWebSocket(ctx)
	default:
		conn, err = race(ctx, overQUIC, overWebSocket)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("%w at %s: %w", proto.BadCertificate, addr, untrusted.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", proto.Unreachable, addr, err)
	}
	return conn, nil
}

type dialer func(context.Context) (*Conn, error)

type dialResult struct {
	conn *Conn
	err  error
}

// decisive reports whether the other carrier can do no better.
func (r dialResult) decisive() bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](r.err)
	return r.err == nil || untrusted
}

func race(ctx context.Context, overQUIC, overWebSocket dialer) (*Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan dialResult, 2)
	run := func(name string, dial dialer) {
		conn, err := dial(ctx)
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
		results <- dialResult{conn, err}
	}

	go run("QUIC", overQUIC)
	select {
	case early := <-results:
		if early.decisive() {
			return early.conn, early.err
		}
		results <- early
	case <-time.After(headStart):
	}
	go run("WebSocket", overWebSocket)

	first := <-results
	if first.decisive() {
		cancel()
		if loser := <-results; loser.conn != nil {
			loser.conn.carrier.abort()
		}
		return first.conn, first.err
	}
	second := <-results
	if second.decisive() {
		return second.conn, second.err
	}
	return nil, fmt.Errorf("%w; %w", first.err, second.err)
}

func clientTLS(u URL) *tls.Config {
	host, _, _ := net.SplitHostPort(u.Addr)
	config := &tls.Config{ServerName: host}
	if u.Pin == "" {
		return config
	}
	// The pin takes the place of the usual checks: it names the one key to trust.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if Pin(state.PeerCertificates[0]) != u.Pin {
			return &tls.CertificateVerificationError{Err: errors.New("its key does not match the URL's pin")}
		}
		return nil
	}
	return config
}

func withALPN(config *tls.Config, protocols ...string) *tls.Config {
	config = config.Clone()
	config.NextProtos = protocols
	return config
}
