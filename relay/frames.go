package relay

import (
	"errors"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/seat"
)

// Frame implements transport.Handler.
func (s *session) Frame(f proto.Frame) {
	if ack, ok := f.(proto.ReliableAck); ok && s.acknowledge(ack) {
		return
	}
	if !s.count() {
		return
	}
	hello, isHello := f.(proto.Hello)
	switch version := uint8(s.version.Load()); {
	case isHello && version == 0:
		s.hello(hello)
	case isHello, version < proto.MinVersion(f):
		s.end(proto.Malformed)
	case !s.passOn(f):
		s.handle(f)
	}
}

// State implements transport.Handler.
func (s *session) State(state proto.State) {
	if !s.count() {
		return
	}
	if r := s.room.Load(); r != nil {
		r.forward(s, state)
	} else if o := s.outpost.Load(); o != nil {
		o.tunnel.SendState(state)
	} else if s.version.Load() == 0 {
		s.end(proto.Malformed)
	}
}

// Invalid implements transport.Handler.
func (s *session) Invalid(err error) {
	switch {
	case !s.count():
	case errors.Is(err, proto.TooBig) && s.version.Load() != 0:
		s.reply(proto.TooBig.Frames()...)
	default:
		s.end(proto.Malformed)
	}
}

// count counts a frame against the limit, and reports whether to handle it.
func (s *session) count() bool {
	now := time.Now()
	s.hear(now)
	if !s.frames.AllowN(now, 1) {
		s.end(proto.TooFast)
	}
	return !s.hasEnded()
}

func (s *session) hello(h proto.Hello) {
	if h.Version < proto.Version2 {
		s.end(proto.Malformed)
		return
	}
	version := min(h.Version, s.relay.cfg.version())
	s.version.Store(uint32(version))
	who, err := s.admit(h)
	if err != nil {
		s.refuse(h, who, err)
		return
	}
	s.game = h.Game
	s.player = seat.Player{
		Account: who.Account, Device: who.Device, ID: s.relay.secret.PlayerID(who.Account, h.Game), Name: proto.CleanName(h.Name),
	}
	s.send(proto.SessionOK{Version: version})
}

func (s *session) handle(f proto.Frame) {
	switch f := f.(type) {
	case proto.Heartbeat:
		s.send(proto.HeartbeatAck{})
	case proto.Pace:
		if !s.relay.cfg.Immediate {
			s.conn.Pace(f)
		}
	case proto.Join:
		s.join(f)
	case proto.Reliable:
		s.inRoom(func(r *seat.Room, now time.Time) seat.Effects { return r.Admit(now, s.id, f) })
	case proto.SetState:
		s.inRoom(func(r *seat.Room, now time.Time) seat.Effects { return r.SetPlaying(now, s.id, f.Playing) })
	case proto.Idle:
		s.inRoom(func(r *seat.Room, now time.Time) seat.Effects { return r.SetIdle(now, s.id, f.Idle) })
	case proto.Request:
		s.request(f)
	case proto.LeaveRoom:
		s.leave(proto.Left)
		s.reply(proto.LeftRoom{})
	case proto.Leave:
		s.leave(proto.Left)
		s.hangUp()
	case proto.Abandon:
		s.leave(f.Reason)
		s.hangUp()
	}
}

// inRoom gives the session's room an input, if it has a room.
func (s *session) inRoom(input func(r *seat.Room, now time.Time) seat.Effects) {
	if r := s.room.Load(); r != nil {
		r.do(func(now time.Time) seat.Effects { return input(r.core, now) })
	}
}

func (s *session) leave(why proto.Reason) {
	s.inRoom(func(r *seat.Room, now time.Time) seat.Effects { return r.Leave(now, s.id, why) })
}

// acknowledge reports whether ack was due. Those are free: the others set their pace.
func (s *session) acknowledge(ack proto.ReliableAck) (due bool) {
	// Only the room's node knows whether it is due, so that one counts it.
	due = s.passOn(ack)
	s.inRoom(func(r *seat.Room, now time.Time) (effects seat.Effects) {
		effects, due = r.Acknowledge(now, s.id, ack.EventID)
		return effects
	})
	s.hear(time.Now())
	return due
}

func (s *session) request(q proto.Request) {
	switch r := s.room.Load(); {
	case q.Kind == proto.Save && !s.relay.snapshots.hasSpaceFor(s.snapshotKey()):
		s.reply(proto.Answer{Seq: q.Seq, Refusal: proto.RelayFull})
	case r != nil && r.seated(s):
		r.do(func(now time.Time) seat.Effects { return r.core.Request(now, s.id, q) })
	case q.Kind != proto.Forget:
		s.reply(proto.Answer{Seq: q.Seq, Refusal: proto.NotSeated})
	case s.await(s.relay.snapshots.forget(s.snapshotKey())):
		s.reply(proto.Answer{Seq: q.Seq})
	}
}

func (s *session) snapshotKey() store.SnapshotKey {
	return store.SnapshotKey{Game: s.game, Device: s.player.Device}
}
