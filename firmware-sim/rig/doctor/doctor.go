// Package doctor finds out what stands between a console and a relay, and
// holds an adapter to the link protocol. docs/doctor.md lists its checks.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"

	"github.com/linkhold/linkhold/link"
	"github.com/linkhold/linkhold/proto/transport"
)

// ErrFailed is returned once the output has said which check failed, and why.
var ErrFailed = errors.New("a check failed")

// ownGame keeps the doctor's rooms apart from any game's.
const ownGame = "linkhold-doctor"

// Config says what to examine.
type Config struct {
	// Port is the adapter's serial device. If it is empty, the USB ports are searched.
	Port string
	Baud int
	// Relay may be zero.
	Relay transport.URL
	// Game is the key to connect with. If it is empty, the doctor uses one of its own.
	Game string

	// These stand in for the system's in tests.
	cable   link.Port
	network transport.Network
	lookUp  func(ctx context.Context, host string) ([]string, error)
}

func (c Config) game() string   { return cmp.Or(c.Game, ownGame) }
func (c Config) hasRelay() bool { return c.Relay.Addr != "" }

// An exam is one run of the doctor.
type exam struct {
	Config
	*sheet
	ctx context.Context
}

func newExam(ctx context.Context, cfg Config, out io.Writer, nameWidth int) *exam {
	if cfg.lookUp == nil {
		cfg.lookUp = net.DefaultResolver.LookupHost
	}
	return &exam{cfg, &sheet{out: out, nameWidth: nameWidth, interrupted: ctx.Err}, ctx}
}

// Diagnose prints a line for each check, stops at the first that fails, and
// says what to do about it. Given a Relay and no Port, it checks only the relay.
func Diagnose(ctx context.Context, cfg Config, out io.Writer) error {
	e := newExam(ctx, cfg, out, len("adapter"))
	if cfg.hasRelay() && cfg.Port == "" {
		e.checkNodes()
	} else if a := e.findAdapter(); a != nil {
		defer a.close()
		e.checkFrom(a)
	}
	return e.conclude()
}

func (e *exam) checkFrom(a *adapter) {
	if !e.checkSerial(a) {
		return
	}
	if e.hasRelay() {
		if !e.checkNodes() {
			return
		}
		e.heading("Through the adapter")
	}
	e.checkThrough(a)
}
