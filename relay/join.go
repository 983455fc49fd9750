package relay

import (
	"cmp"
	"context"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/seat"
)

// joinPatience bounds the questions that one JOIN puts to the cluster.
const joinPatience = 8 * time.Second

func (s *session) join(j proto.Join) {
	if r := s.room.Load(); r != nil {
		if r.seated(s) {
			r.do(func(now time.Time) seat.Effects { return r.core.Rejoin(now, s.id) })
			return
		}
		if !s.stepOut() {
			return
		}
	}
	if j.Terms == nil {
		j.Terms = new(proto.Terms)
	}
	ctx, cancel := context.WithTimeout(s.relay.ctx, joinPatience)
	defer cancel()
	switch refusal := s.takeSeat(ctx, j); {
	case refusal == proto.StoreUnavailable && j.Mode == proto.ModeResume:
		s.end(proto.RelayRestarting) // the seat may well exist
	case refusal == proto.TooFast, refusal == proto.RelayFull && s.onTrial.Load():
		s.end(refusal)
	default:
		s.refuseJoin(refusal)
	}
}

func (s *session) refuseJoin(refusal proto.Reason) {
	switch {
	case refusal == proto.NoReason:
	case s.relay.stopping.Load():
		// Nothing else can be proved any more, and an adapter fails if it gets no answer.
		s.send(proto.StoreUnavailable.Frames()...)
	default:
		s.reply(refusal.Frames()...)
	}
}

// stepOut leaves a room in which the session has no seat, so late that the next room's frames cannot overtake its.
func (s *session) stepOut() bool {
	if r := s.room.Load(); r != nil && !s.await(r.flushed(s)) {
		return false
	}
	s.exitRoom(proto.ConnectionLost)
	return true
}

func (s *session) takeSeat(ctx context.Context, j proto.Join) (refusal proto.Reason) {
	switch {
	case j.Mode == proto.ModeResume:
		if refusal = s.countRefusal(s.enter(ctx, j)); refusal == proto.NoReason {
			s.onTrial.Store(false)
		}
		return s.relay.metrics.countResume(refusal)
	case s.onTrial.Load():
		return proto.RelayFull
	case j.Mode == proto.ModeCreate:
		return s.create(ctx, s.setup(j))
	case j.Mode == proto.ModeMatch && s.relay.node != nil:
		return s.matchInCluster(ctx, j)
	case j.Mode == proto.ModeMatch:
		return s.match(ctx, j)
	case j.Mode == proto.ModeRestore:
		return s.restore(ctx, j)
	case s.relay.refusals.spent(s.player.Account, s.origin):
		// Before the lookup, or a guesser would still be let in by a right guess.
		return proto.TooFast
	}
	return s.countRefusal(s.enter(ctx, j))
}

func (s *session) countRefusal(refusal proto.Reason) proto.Reason {
	if refusal != proto.NoReason && refusal != proto.StoreUnavailable && !s.relay.refusals.count(s.player.Account, s.origin) {
		return proto.TooFast
	}
	return refusal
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

func (s *session) create(ctx context.Context, setup seat.Setup) proto.Reason {
	if s.relay.stopping.Load() {
		return proto.StoreUnavailable
	}
	for try := 0; try < codeTries && s.relay.lobby.hasSpace(s.origin); try++ {
		setup.ID = newRoomID()
		setup.Code = codeOf(setup.ID)
		if created, err := s.createInCluster(ctx, setup); err != nil {
			return proto.StoreUnavailable
		} else if created {
			return proto.NoReason
		}
	}
	return proto.RelayFull
}

// createHere fails if the code is in use on this relay, or at a limit.
func (s *session) createHere(setup seat.Setup) bool {
	r := newRoom(s.relay, seat.New(s.relay.rules(), setup, randomUint32()))
	r.origin = s.origin
	r.mu.Lock() // before it can be found, so that its creator comes first
	defer r.mu.Unlock()
	if !s.relay.lobby.add(r) {
		return false
	}
	r.enterLocked(s, func(now time.Time) seat.Effects {
		effects, _ := r.core.Join(now, s.newcomer(setup.Build)) // a new room refuses nobody
		return effects
	})
	return true
}

func (s *session) match(ctx context.Context, j proto.Join) proto.Reason {
	wanted, lobby := s.setup(j), s.relay.lobby
	lobby.matching.Lock()
	defer lobby.matching.Unlock()
	for ctx.Err() == nil {
		r := lobby.oldestOpen(wanted)
		if r == nil {
			break
		}
		if s.enterHere(r, j) == proto.NoReason {
			return proto.NoReason
		}
		s.exitRoom(proto.ConnectionLost)
	}
	return s.create(ctx, wanted)
}

func (s *session) restore(ctx context.Context, j proto.Join) proto.Reason {
	snapshot, refusal := s.relay.findSnapshot(ctx, s.snapshotKey())
	if refusal != proto.NoReason {
		return refusal
	}
	j.Code = codeOf(snapshot.RoomID)
	if refusal = s.enter(ctx, j); refusal != proto.NoSuchRoom {
		return refusal
	}
	// The room has ended, or has just deleted the snapshot.
	if !s.stepOut() {
		return proto.NoReason
	}
	if snapshot, refusal = s.relay.findSnapshot(ctx, s.snapshotKey()); refusal == proto.NoReason {
		s.send(snapshot.Plan(cmp.Or(snapshot.Barred, proto.RoomClosed)))
	}
	return refusal
}
