package relay

import (
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/seat"
)

func (s *session) admit(h proto.Hello) (auth.Identity, error) {
	who, err := s.relay.gate.Identify(h.Token)
	if err != nil {
		return who, err
	}
	visit := auth.Visit{Identity: who, Game: h.Game, From: s.address()}
	// Stored first, so that a change to the registry is either seen here or finds this session.
	s.visit.Store(&visit)
	return who, s.relay.gate.Check(visit)
}

func (s *session) refuse(h proto.Hello, who auth.Identity, cause error) {
	why := auth.Reason(cause)
	line := s.relay.log.Info().Stringer("address", s.address()).Stringer("reason", why).AnErr("cause", cause)
	if who.Account != "" {
		line.Str("account", who.Account).Str("game", h.Game)
	}
	line.Msg("refused")
	s.relay.metrics.countRefusal(why)
	s.end(why)
}

// enforce ends the seats and connections that the gate would no longer admit.
func (r *Relay) enforce() {
	for _, room := range r.lobby.all() {
		room.enforce()
	}
	r.door.each((*session).enforce)
}

func (s *session) enforce() {
	visit := s.visit.Load()
	if visit == nil {
		return
	}
	why := auth.Reason(s.relay.gate.Check(*visit))
	if why == proto.NoReason {
		return
	}
	if r := s.roomOrEnd(why); r != nil {
		// If the room has just taken its seat, that has said all this first, and this is never sent.
		r.reply(s, append(why.Frames(), nil)...)
	}
}

func (r *room) enforce() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.core.View(r.relay.clock.now()).Seats {
		who := auth.Identity{Account: s.Account, Device: s.Device}
		r.enforceOn(auth.Visit{Identity: who, Game: r.game, From: r.addresses[s.Slot]})
	}
}

// enforceOn evicts the seats that came of a visit, if that is no longer allowed.
func (r *room) enforceOn(v auth.Visit) {
	if err := r.relay.gate.Check(v); err != nil {
		r.evict(auth.Reason(err), func(slot uint8, p seat.Player) bool { return p.Device == v.Device && r.addresses[slot] == v.From })
	}
}

// evict needs the room's lock.
func (r *room) evict(why proto.Reason, match func(slot uint8, p seat.Player) bool) {
	r.doLocked(func(now time.Time) seat.Effects { return r.core.Evict(now, why, match) })
}
