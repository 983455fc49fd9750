package relay

import (
	"cmp"
	"crypto/rand"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/seat"
)

func (s *session) join(j proto.Join) {
	if r := s.room.Load(); r != nil {
		if r.seated(s) {
			r.do(func(now time.Time) seat.Effects { return r.core.Rejoin(now, s.id) })
			return
		}
		// The next room's frames must not overtake this one's.
		if !s.await(r.flushed(s)) {
			return
		}
		s.exitRoom(proto.ConnectionLost)
	}
	if j.Terms == nil {
		j.Terms = new(proto.Terms)
	}
	switch refusal := s.takeSeat(j); {
	case refusal == proto.NoReason, s.relay.stopping.Load():
	case refusal == proto.TooFast, refusal == proto.RelayFull && s.onTrial.Load():
		s.end(refusal)
	default:
		s.reply(refusal.Frames()...)
	}
}

func (s *session) takeSeat(j proto.Join) (refusal proto.Reason) {
	switch {
	case j.Mode == proto.ModeResume:
		return s.relay.metrics.countResume(s.countRefusal(s.resume(j)))
	case s.onTrial.Load():
		return proto.RelayFull
	case j.Mode == proto.ModeCreate:
		return s.create(s.setup(j))
	case j.Mode == proto.ModeMatch:
		return s.match(j)
	case j.Mode == proto.ModeRestore:
		return s.restore(j)
	case s.relay.refusals.spent(s.player.Account, s.origin):
		// Before the lookup, or a guesser would still be let in by a right guess.
		return proto.TooFast
	}
	return s.countRefusal(s.joinByCode(j))
}

func (s *session) countRefusal(refusal proto.Reason) proto.Reason {
	if refusal != proto.NoReason && !s.relay.refusals.count(s.player.Account, s.origin) {
		return proto.TooFast
	}
	return refusal
}

func (s *session) newcomer(build proto.Build) seat.Newcomer {
	n := seat.Newcomer{Conn: s.id, Player: s.player, Build: build}
	rand.Read(n.Token[:])
	return n
}

// setup returns the room that j would create.
func (s *session) setup(j proto.Join) seat.Setup {
	cfg := &s.relay.cfg
	setup := seat.Setup{
		Game: s.game, Params: j.Params, Public: j.Public || j.Mode == proto.ModeMatch, Created: time.Now(),
		Capacity: min(max(j.Players, proto.MinSeats), uint8(cfg.Limits.RoomSize)),
		Hold:     cfg.Hold, Relaxed: j.Terms.Relaxed, Build: j.Terms.Build,
	}
	if j.Terms.Hold != nil {
		setup.Hold = min(*j.Terms.Hold, cfg.MaxHold)
	}
	return setup
}

func (s *session) create(setup seat.Setup) (refusal proto.Reason) {
	r := s.relay.lobby.add(setup, s.origin, func(setup seat.Setup) *room {
		r := newRoom(s.relay, seat.New(s.relay.rules(), setup, randomUint32()))
		r.mu.Lock() // before it can be found, so that its creator comes first
		return r
	})
	if r == nil {
		return proto.RelayFull
	}
	defer r.mu.Unlock()
	r.enterLocked(s, func(now time.Time) (effects seat.Effects) {
		effects, refusal = r.core.Join(now, s.newcomer(setup.Build))
		return effects
	})
	return refusal
}

func (s *session) joinByCode(j proto.Join) (refusal proto.Reason) {
	r := s.relay.lobby.withCode(s.game, j.Code)
	if r == nil {
		return proto.NoSuchRoom
	}
	r.enter(s, func(now time.Time) (effects seat.Effects) {
		effects, refusal = r.core.Join(now, s.newcomer(j.Terms.Build))
		return effects
	})
	return refusal
}

func (s *session) match(j proto.Join) proto.Reason {
	wanted, lobby := s.setup(j), s.relay.lobby
	lobby.matching.Lock()
	defer lobby.matching.Unlock()
	for !s.relay.stopping.Load() {
		r := lobby.oldestOpen(wanted)
		if r == nil {
			break
		}
		if s.joinIfOpen(r, wanted.Build) {
			return proto.NoReason
		}
		s.exitRoom(proto.ConnectionLost)
	}
	return s.create(wanted)
}

// joinIfOpen fails if the room has closed since the lobby offered it.
func (s *session) joinIfOpen(r *room, build proto.Build) (joined bool) {
	r.enter(s, func(now time.Time) seat.Effects {
		if !r.core.Open() {
			return r.core.Wake(now)
		}
		effects, refusal := r.core.Join(now, s.newcomer(build))
		joined = refusal == proto.NoReason
		return effects
	})
	return joined
}

// resume has one refusal, so that a guess learns nothing.
func (s *session) resume(j proto.Join) proto.Reason {
	token, ok := j.SeatToken()
	r := s.relay.lobby.withCode(s.game, j.Code)
	if r == nil || !ok {
		return proto.NoSuchRoom
	}
	r.enter(s, func(now time.Time) (effects seat.Effects) {
		effects, ok = r.core.Resume(now, s.id, s.player.Account, token)
		return effects
	})
	if !ok {
		return proto.NoSuchRoom
	}
	s.onTrial.Store(false)
	return proto.NoReason
}

func (s *session) restore(j proto.Join) proto.Reason {
	snapshot, found := s.relay.snapshots.get(s.snapshotKey())
	noSeat := cmp.Or(snapshot.Barred, proto.RoomClosed)
	if r := s.relay.lobby.withID(snapshot.RoomID); found && r != nil && r.key.game == s.game {
		r.enter(s, func(now time.Time) (effects seat.Effects) {
			// A turn that has just run out, or a kick, must count, so look again under the room's lock.
			r.doLocked(r.core.Wake)
			if snapshot, found = s.relay.snapshots.get(s.snapshotKey()); !found || snapshot.RoomID != r.id {
				return r.core.Wake(now)
			}
			effects, noSeat = r.core.Restore(now, s.newcomer(j.Terms.Build), snapshot)
			return effects
		})
	}
	if !found {
		return proto.NoSnapshot
	}
	if noSeat != proto.NoReason && !s.relay.stopping.Load() {
		s.reply(snapshot.Plan(noSeat))
	}
	return proto.NoReason
}
