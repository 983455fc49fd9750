package relay

import (
	"math/bits"
	"net/netip"
	"sync"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/seat"
)

// A room runs one seat.Room: it gives it inputs and the time, and carries out its effects.
type room struct {
	relay  *Relay
	id     uint32
	game   string
	code   string
	age    age
	origin origin // of the creator

	mu       sync.Mutex
	core     *seat.Room
	sessions map[seat.Conn]*session // every one whose latest JOIN came here
	// welcomed has the sessions whose WELCOME has gone out. Only they send and get state.
	welcomed [proto.MaxSeats]*session
	// addresses has where each seat last came from, so that a ban finds it while it is away.
	addresses [proto.MaxSeats]netip.Addr
	entering  netip.Addr // of the latest session to enter
	outbox    outbox
	open      bool // to matchmaking
	lost      bool // to another node
	timer     *time.Timer
	wake      time.Time // when timer fires, or zero
}

func newRoom(relay *Relay, core *seat.Room) *room {
	setup := core.Setup()
	return &room{relay: relay, id: setup.ID, game: setup.Game, code: setup.Code, age: age{Created: setup.Created.UnixNano()}, core: core, sessions: map[seat.Conn]*session{}}
}

// do gives the room one input.
func (r *room) do(input func(now time.Time) seat.Effects) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doLocked(input)
}

func (r *room) doLocked(input func(now time.Time) seat.Effects) {
	if r.lost || r.relay.stopping.Load() {
		return
	}
	effects := input(r.relay.clock.now())
	if effects.Write != (seat.Write{}) || len(effects.Snapshots) > 0 {
		r.outbox.written = r.relay.snapshots.submit(r.id, effects, r)
	} else if len(effects.Sends) > 0 {
		r.fence()
	}
	for _, change := range effects.Changes {
		r.record(change)
	}
	for _, send := range effects.Sends {
		r.post(parcel{to: r.sessions[send.To], frame: send.Frame})
	}
	r.setOpen(r.core.Open())
	r.setTimer(effects.Wake)
}

func (r *room) setOpen(open bool) {
	if open != r.open {
		setup := r.core.Setup()
		r.open = open
		r.relay.lobby.setOpen(r, poolOf(setup, setup.Relaxed), open)
	}
}

func (r *room) record(c seat.Change) {
	if c.Kind != seat.Stalled && c.Kind != seat.CaughtUp {
		r.unwelcome(c.Slot)
	}
	switch c.Kind {
	case seat.Joined, seat.Restored:
		r.relay.door.addSeats(1)
		r.addresses[c.Slot] = r.entering
	case seat.Resumed:
		r.addresses[c.Slot] = r.entering
	case seat.Removed:
		r.relay.door.addSeats(-1)
	}
	r.relay.metrics.count(c)
	r.log(c)
}

func (r *room) log(c seat.Change) {
	line := r.relay.log.Info().Str("game", r.game).Str("room", r.code).Uint8("slot", c.Slot).
		Str("name", c.Player.Name).Str("account", c.Player.Account)
	if address := r.addresses[c.Slot]; address.IsValid() {
		line.Stringer("address", address)
	}
	if c.Reason != proto.NoReason {
		line.Stringer("reason", c.Reason)
	}
	line.Msg(string(c.Kind))
}

func (r *room) unwelcome(slot uint8) {
	if s := r.welcomed[slot]; s != nil {
		s.seated.Store(false)
		r.welcomed[slot] = nil
	}
}

// setTimer leaves a timer that fires too early alone: that is cheaper than moving it with every event.
func (r *room) setTimer(wake time.Time) {
	switch {
	case r.core.Empty():
		r.stopTimerLocked()
		return
	case wake.IsZero(), !r.wake.IsZero() && !wake.Before(r.wake):
		return
	case r.timer == nil:
		r.timer = time.AfterFunc(r.relay.clock.until(wake), r.timerFired)
	default:
		r.timer.Reset(r.relay.clock.until(wake))
	}
	r.wake = wake
}

func (r *room) timerFired() {
	r.do(func(now time.Time) seat.Effects {
		r.wake = time.Time{}
		return r.core.Wake(now)
	})
}

func (r *room) stopTimer() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopTimerLocked()
}

func (r *room) stopTimerLocked() {
	if r.timer != nil {
		r.timer.Stop()
	}
}

// forward passes state on at once. It is not stored and waits for nothing.
func (r *room) forward(from *session, state proto.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	slots := r.core.Forward(from.id, &state)
	if slots == 0 || r.welcomed[state.Slot] != from {
		return
	}
	for ; slots != 0; slots &= slots - 1 {
		if to := r.welcomed[bits.TrailingZeros8(slots)]; to != nil {
			to.conn.SendState(state)
		}
	}
}

func (r *room) seated(s *session) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.core.Seated(s.id)
}

// enter gives the room an input from a session that is new to it.
func (r *room) enter(s *session, input func(now time.Time) seat.Effects) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enterLocked(s, input)
}

func (r *room) enterLocked(s *session, input func(now time.Time) seat.Effects) {
	if r.lost {
		return
	}
	r.sessions[s.id] = s
	r.entering = s.address()
	s.setRoom(r)
	r.doLocked(input)
	// A revocation may have passed this room, or not known of it, while the JOIN was on its way.
	r.enforceOn(*s.visit.Load())
}

// exit forgets a session, and holds any seat that it has.
func (r *room) exit(s *session, why proto.Reason) {
	r.do(func(now time.Time) seat.Effects {
		delete(r.sessions, s.id)
		r.outbox.discard(s)
		return r.core.Drop(now, s.id, why)
	})
}

func (r *room) view() seat.View {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.core.View(r.relay.clock.now())
}
