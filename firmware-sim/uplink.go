package firmware

import (
	"context"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
	"github.com/linkhold/linkhold/proto/transport"
)

// An uplink is one attempt to reach the relay and, if it wins, the connection
// that follows. It has one goroutine, and is the connection's transport.Handler.
type uplink struct {
	session *session
	cancel  context.CancelFunc
	conn    *transport.Conn // nil while dialling
	// over is set once the session has let go. Whatever still comes is ignored.
	over    bool
	started time.Time
	wonAt   time.Time
	// why is a REASON that awaits its ERROR or close.
	why proto.Reason

	beatAt     time.Time
	beats      []time.Time // of the unanswered heartbeats
	answeredAt time.Time
	roundTrip  time.Duration

	// What this connection has been told. Its successor starts from nothing.
	joinSent    bool // until WELCOME or a refusal
	leaveSent   bool // until LEFT_ROOM
	requestSent bool
	eventSentAt time.Time
	saidIdle    bool
	restateIdle bool
	pacing      pacing

	// arriving is the roster between WELCOME and MASTER, with its plan.
	arriving     *room
	arrivingPlan *proto.Plan
}

func (s *session) startUplink() *uplink {
	a := s.adapter
	ctx, cancel := context.WithTimeout(context.Background(), attemptLife+a.config.HandshakeStall)
	u := &uplink{session: s, cancel: cancel, started: a.now}
	a.workers.Go(func() {
		defer cancel()
		err := u.run(ctx)
		u.input(func() { u.ended(err) })
	})
	return u
}

func (u *uplink) run(ctx context.Context) error {
	a := u.session.adapter
	conn, err := transport.Dial(ctx, transport.DialConfig{URL: a.config.Relay, Transport: a.config.Transport, Network: a.network})
	if err != nil {
		return err
	}
	u.stall(ctx)
	wanted := false
	u.input(func() {
		u.conn, wanted = conn, true
		conn.Send(proto.Hello{Token: a.config.token(), Game: u.session.game, Name: a.config.Name, Version: a.config.Version})
	})
	if !wanted {
		conn.Abort()
	}
	defer context.AfterFunc(ctx, func() { u.input(u.expire) })()
	return conn.Serve(u)
}

// stall plays a processor that can do nothing else during a handshake.
func (u *uplink) stall(ctx context.Context) {
	s, a := u.session, u.session.adapter
	if stall := a.config.HandshakeStall; stall > 0 {
		u.input(func() { a.stalledUntil, s.nextAttempt = a.now.Add(stall), s.nextAttempt.Add(stall) })
		sleep(ctx, stall)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (u *uplink) input(change func()) {
	u.session.adapter.input(func() {
		if !u.over {
			change()
		}
	})
}

// expire ends an attempt whose HELLO has gone unanswered.
func (u *uplink) expire() {
	if u != u.session.up {
		u.lose(proto.Timeout)
	}
}

func (u *uplink) ended(err error) {
	switch why := u.takeWhy(proto.NoReason); {
	case why == proto.NoReason && err == nil:
		u.lose(proto.ConnectionLost)
	case why == proto.NoReason:
		u.lose(err)
	case why.Retry():
		u.lose(why)
	default:
		u.session.fail(why)
	}
}

// takeWhy returns the reason that the relay has announced, if this version knows it.
func (u *uplink) takeWhy(otherwise proto.Reason) proto.Reason {
	why := u.why
	u.why = proto.NoReason
	if why == proto.NoReason || !why.Known() {
		return otherwise
	}
	return why
}

// lose ends the uplink for a cause that another attempt may overcome.
func (u *uplink) lose(cause error) {
	s, won := u.session, u == u.session.up
	u.abort()
	if won {
		s.connectionLost(u, reasonOf(cause, proto.ConnectionLost))
	} else {
		s.attemptFailed(u, cause)
	}
}

func (u *uplink) abort() {
	if u.letGo(); u.conn != nil {
		u.conn.Abort()
	}
}

// close lets what has been sent arrive.
func (u *uplink) close() {
	u.letGo()
	u.conn.Close()
}

func (u *uplink) letGo() {
	u.over = true
	u.cancel()
	if u.session.up == u {
		u.session.up = nil
	}
}

func (u *uplink) carrier() tick.Carrier {
	if u.conn.IsQUIC() {
		return tick.QUIC
	}
	return tick.WebSocket
}

// checkPulse sends heartbeats and judges by their answers alone: other frames
// go on arriving when only the way to the relay is cut.
func (u *uplink) checkPulse() {
	s, a := u.session, u.session.adapter
	interval, timeout := a.config.Heartbeat, a.config.HeartbeatTimeout
	if s.seat == nil {
		timeout = max(timeout, lobbyHeartbeatTimeout)
		// The relay expects the faster pulse from the moment it grants a join.
		if s.join == nil {
			interval = max(interval, lobbyHeartbeat)
		}
	}
	if a.due(u.answeredAt.Add(timeout)) {
		u.lose(proto.Timeout)
	} else if a.every(interval, &u.beatAt) {
		u.beat()
	}
}

func (u *uplink) beat() {
	u.beatAt = u.session.adapter.now
	u.beats = append(u.beats, u.beatAt)
	u.conn.Send(proto.Heartbeat{})
}

func (u *uplink) heartbeatAnswered() {
	if len(u.beats) > 0 {
		u.answeredAt = u.session.adapter.now
		u.roundTrip, u.beats = u.answeredAt.Sub(u.beats[0]), u.beats[1:]
	}
}
