// Package firmware is a complete adapter in software. It answers a console's
// commands at once, and owns everything that involves the network: the
// connection to the relay, the seat token, the queues, and recovery.
//
// One mutex guards it all. Each input (a command, a frame, the timer) changes
// the session, and then advance sends whatever has become due.
package firmware

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/linkhold/linkhold/firmware-sim/internal/impair"
	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

// An Adapter stands between one console and a relay. It is safe for concurrent use.
type Adapter struct {
	config  Config
	network *impair.Network
	workers sync.WaitGroup // one for each uplink
	done    chan struct{}  // closed by Close

	mu      sync.Mutex
	now     time.Time // of the input being handled
	random  *rand.Rand
	closed  bool
	bootID  uint32
	session *session
	// revision outlasts sessions, so that no console takes a new roster for one that it has.
	revision    uint32
	lastCommand time.Time
	// justOpened is set while the last command was OPEN.
	justOpened bool
	timer      *time.Timer
	wakeAt     time.Time // zero while the timer is not set

	// For the serial ports.
	rebooted     chan struct{} // closed and replaced by each reboot
	bootingUntil time.Time
	stalledUntil time.Time
}

// New returns an adapter that is idle until its console sends OPEN.
func New(config Config) (*Adapter, error) {
	name := config.Name
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	if name != "" && name != config.Name {
		config.Logger.Warn().Str("name", config.Name).Msgf("shortened the name: it may have %d bytes, and no control characters", proto.MaxName)
	}
	a := &Adapter{
		config:   config,
		network:  impair.New(config.Network),
		done:     make(chan struct{}),
		random:   rand.New(rand.NewPCG(cmp.Or(config.Seed, rand.Uint64()), 0)),
		bootID:   newBootID(),
		rebooted: make(chan struct{}),
	}
	a.session = &session{adapter: a}
	return a, nil
}

func newBootID() uint32 { return rand.Uint32N(math.MaxUint32) + 1 }

// Reboot loses everything but the Config, without a word to the relay, which
// holds the seat. The serial ports print a boot log and are deaf for a moment.
func (a *Adapter) Reboot() {
	a.input(func() {
		a.session.abort()
		a.session, a.bootID, a.justOpened = &session{adapter: a}, newBootID(), false
		a.revision++
		a.bootingUntil, a.stalledUntil = a.now.Add(bootTime), time.Time{}
		close(a.rebooted)
		a.rebooted = make(chan struct{})
		a.config.Logger.Info().Msg("rebooted")
	})
}

// Close switches the adapter off, and waits up to two seconds for frames that
// are on their way. A seat is held, not left: leaving is the console's to ask.
func (a *Adapter) Close() {
	a.input(func() {
		if up := a.session.up; up != nil {
			up.close()
		}
		a.session.end(tick.Idle, proto.NoReason)
		a.closed = true
		close(a.done)
		if a.timer != nil {
			a.timer.Stop()
		}
	})
	a.workers.Wait()
	a.network.Close()
}

// Report returns how the adapter stands now, without counting as a command.
func (a *Adapter) Report() tick.Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.session.report()
}

// Roster returns what CmdRoster would, without counting as a command.
func (a *Adapter) Roster() tick.Roster {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.session.room.roster(a.revision, time.Now())
}

// SendFragment is the outgoing half of a tick, for the word port, where the
// answer has left before the console's fragment has come.
func (a *Adapter) SendFragment(f tick.Fragment) {
	a.input(func() { a.session.sendState(&f) })
}

// TakeEvent drops the waiting events up to a receipt. The word port calls it on the console's OK.
func (a *Adapter) TakeEvent(receipt uint32) {
	a.input(func() { a.session.takeEvents(receipt) })
}

// AwaitDelivery waits, for at most limit, while a connected relay has yet to acknowledge an event.
func (a *Adapter) AwaitDelivery(limit time.Duration) {
	a.mu.Lock()
	settled := a.session.event.settled
	waiting := a.session.event.delivery == tick.Pending && a.session.status == tick.Connected
	a.mu.Unlock()
	if waiting {
		select {
		case <-settled:
		case <-time.After(limit):
		}
	}
}

// input makes one change and acts on its consequences. A closed adapter takes none.
func (a *Adapter) input(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return
	}
	a.now = time.Now()
	change()
	a.session.advance()
}

// due reports whether t has come. If not, it makes sure of an input by then.
func (a *Adapter) due(t time.Time) bool {
	if !a.now.Before(t) {
		return true
	}
	a.wakeBy(t)
	return false
}

func (a *Adapter) wakeBy(t time.Time) {
	if !a.wakeAt.IsZero() && !t.Before(a.wakeAt) {
		return
	}
	if a.wakeAt = t; a.timer != nil {
		a.timer.Reset(t.Sub(a.now))
		return
	}
	a.timer = time.AfterFunc(t.Sub(a.now), func() {
		a.input(func() { a.wakeAt = time.Time{} })
	})
}

// every reports whether a period has passed since *last, and if so starts the next one.
func (a *Adapter) every(period time.Duration, last *time.Time) bool {
	if !a.due(last.Add(period)) {
		return false
	}
	*last = a.now
	a.wakeBy(a.now.Add(period))
	return true
}
