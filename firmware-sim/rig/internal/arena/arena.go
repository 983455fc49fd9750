// Package arena is what "linkhold play" and "linkhold test" share: consoles
// around a relay, the faults that can be put on each, and a record of it all.
package arena

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/rs/zerolog"

	"github.com/linkhold/linkhold/firmware-sim/rig/internal/stage"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay"
)

// RelayName stands for the relay where a console's name can.
const RelayName = "relay"

// ErrOutsideRelay refuses to stop or start a relay that is not the arena's own.
var ErrOutsideRelay = errors.New("a relay named with --relay cannot be stopped or started from here")

// Config describes an Arena.
type Config struct {
	// Relay is the URL of an outside relay. Without one, the arena runs its own.
	Relay string
	// InMemory keeps the arena's own relay off the system's network, so that it works in virtual time.
	InMemory bool
	Profile  Profile
	// Seed fixes the arena's random choices.
	Seed uint64
	// Log gets what the relay and the adapters say, if its level is debug.
	Log zerolog.Logger
}

// An Arena is a relay and the consoles that use it. Adding consoles and
// closing are for one goroutine; the rest is safe for concurrent use.
type Arena struct {
	Timeline *Record

	cfg      Config
	clock    *clock
	random   *rand.Rand
	url      transport.URL
	consoles []*Console

	relayTurn turn
	relay     *stage.Relay // nil with an outside relay
	memory    *relay.Memory
}

// New returns an arena with no consoles. The caller must Close it.
func New(cfg Config) (a *Arena, err error) {
	if cfg.Relay != "" && cfg.Profile == CanoFlash {
		cfg.Log.Warn().Msg("an outside relay keeps its own rules, so the profile applies only to the adapters")
	}
	if cfg.Log.GetLevel() > zerolog.DebugLevel {
		cfg.Log = zerolog.Nop()
	}
	a = &Arena{cfg: cfg, clock: &clock{start: time.Now()}, random: rand.New(rand.NewPCG(cfg.Seed, 0)), relayTurn: newTurn()}
	a.Timeline = a.clock.newRecord()
	if cfg.Relay != "" {
		a.url, err = transport.ParseURL(cfg.Relay)
	} else {
		err = a.startOwnRelay()
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Arena) startOwnRelay() (err error) {
	a.memory = relay.NewMemory()
	cfg := a.cfg.Profile.relayConfig()
	cfg.Memory, cfg.Log = a.memory, a.cfg.Log
	start := stage.OnLoopback
	if a.cfg.InMemory {
		start = stage.InMemory
	}
	if a.relay, err = start(cfg); err == nil {
		a.url = a.relay.URL()
	}
	return err
}

// Close switches the consoles off, and then the arena's own relay.
func (a *Arena) Close() error {
	for _, c := range a.consoles {
		c.close()
	}
	if !a.OwnsRelay() {
		return nil
	}
	defer a.relayTurn.take()()
	return a.relay.Stop()
}

// Seed returns the next of the seeds that follow from the arena's. It is never 0.
func (a *Arena) Seed() uint64 { return a.random.Uint64() | 1 }

// Elapsed returns the time since the arena began.
func (a *Arena) Elapsed() time.Duration { return time.Since(a.clock.start) }

// OwnsRelay reports whether the relay can be stopped and started.
func (a *Arena) OwnsRelay() bool { return a.relay != nil }

// RelayURL returns the relay's URL without any token.
func (a *Arena) RelayURL() string {
	url := a.url
	url.Token = ""
	return url.String()
}

// StopRelay stops the relay cleanly, so that it tells its adapters.
func (a *Arena) StopRelay() error { return a.withRelay("stopped", (*stage.Relay).Stop) }

// KillRelay stops the relay as a crash does.
func (a *Arena) KillRelay() error { return a.withRelay("killed", (*stage.Relay).Kill) }

// StartRelay brings the relay back, with its rooms if the profile keeps them.
func (a *Arena) StartRelay() error { return a.withRelay("started", a.bringBack) }

// RestartRelay is KillRelay and then StartRelay.
func (a *Arena) RestartRelay() error {
	return a.withRelay("killed and started again", func(r *stage.Relay) error { return errors.Join(r.Kill(), a.bringBack(r)) })
}

func (a *Arena) bringBack(r *stage.Relay) error {
	if r.Running() != nil {
		return errors.New("the relay is running; stop or kill it first")
	}
	if !a.cfg.Profile.keepsRooms() {
		a.memory.ForgetRooms()
	}
	return r.Start()
}

func (a *Arena) withRelay(news string, change func(*stage.Relay) error) error {
	if !a.OwnsRelay() {
		return ErrOutsideRelay
	}
	defer a.relayTurn.take()()
	a.Timeline.Add(RelayName, KindFault, news)
	return change(a.relay)
}

func (a *Arena) newHost() transport.Network {
	if !a.OwnsRelay() {
		return nil
	}
	return a.relay.NewHost()
}

// Sleep waits for d, or returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// A turn is a lock whose holder may wait, which virtual time allows of no mutex.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take() (release func()) {
	t <- struct{}{}
	return func() { <-t }
}
