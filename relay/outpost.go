package relay

import (
	"encoding/json"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/cluster"
	"github.com/linkhold/linkhold/seat"
)

// An outpost is a session's end of a tunnel to a room on another node. It lasts
// while the session has a seat there. The other end is a visitor.
type outpost struct {
	session *session
	tunnel  *cluster.Tunnel
	// verdict gets the room's answer to the JOIN, and ended is closed after the tunnel's last frame.
	verdict chan proto.Reason
	ended   chan struct{}

	// leaving belongs to the goroutine that serves the session. It is set once LEAVE_ROOM is on its way.
	leaving bool

	// These belong to the goroutine that serves the tunnel.
	phase outpostPhase
	why   proto.Reason
}

type outpostPhase uint8

const (
	asking outpostPhase = iota
	sitting
	done
)

func (s *session) enterThroughTunnel(node string, j proto.Join) proto.Reason {
	// Each tunnel is a connection of its own to the room, later than the last.
	s.tunnels++
	hello, err := json.Marshal(greeting{
		Conn: s.id + seat.Conn(s.tunnels), Address: s.conn.RemoteAddr(), QUIC: s.conn.IsQUIC(),
		Game: []byte(s.game), Player: s.player, Identity: s.visit.Load().Identity, Join: j.Append(nil),
	})
	if err != nil {
		return proto.StoreUnavailable
	}
	o := &outpost{session: s, tunnel: s.relay.node.Dial(node, hello), verdict: make(chan proto.Reason, 1), ended: make(chan struct{})}
	s.outpost.Store(o)
	s.relay.sessions.Go(o.serve)
	select {
	case refusal := <-o.verdict:
		return refusal
	case <-s.ended:
		return proto.StoreUnavailable
	}
}

func (o *outpost) serve() {
	defer close(o.ended)
	_ = o.tunnel.Serve(o) // the phase says what its end means
	switch o.phase {
	case asking:
		o.finish()
		o.verdict <- proto.StoreUnavailable
	case sitting:
		// Frames may be missing, or the room has moved. A resume mends both.
		o.session.hangUp()
	}
}

// finish ends the tunnel and keeps the session.
func (o *outpost) finish() {
	o.phase = done
	o.session.outpost.CompareAndSwap(o, nil)
	o.session.seated.Store(false)
	o.tunnel.Close()
}

// Frame implements transport.Handler.
func (o *outpost) Frame(f proto.Frame) {
	switch o.phase {
	case asking:
		o.hearVerdict(f)
	case sitting:
		if o.session.send(f); f == proto.Frame(proto.LeftRoom{}) {
			o.finish()
		}
	}
}

// hearVerdict keeps a refusal back, since the session may go on to another room.
func (o *outpost) hearVerdict(f proto.Frame) {
	switch f := f.(type) {
	case proto.Why:
		o.why = f.Reason
	case proto.Error:
		o.finish()
		o.verdict <- o.why
	case proto.Plan:
		o.session.send(f)
		o.finish()
		o.verdict <- proto.NoReason
	case proto.Welcome:
		o.session.send(f)
		o.session.becomeSeated()
		o.phase = sitting
		o.verdict <- proto.NoReason
	default:
		o.session.send(f)
	}
}

// State implements transport.Handler.
func (o *outpost) State(state proto.State) {
	if o.phase == sitting {
		o.session.conn.SendState(state)
	}
}

// Invalid implements transport.Handler. A frame cannot be skipped.
func (o *outpost) Invalid(error) { o.tunnel.Close() }

// passOn sends a frame to the session's room if that is on another node, and reports whether it did.
func (s *session) passOn(f proto.Frame) bool {
	o := s.outpost.Load()
	if o == nil {
		return false
	}
	switch f.(type) {
	case proto.Heartbeat, proto.Pace:
		o.tunnel.SetRoundTrip(s.conn.RoundTrip())
		return false
	}
	if o.leaving {
		s.await(o.ended) // so that a JOIN starts afresh
		return s.hasEnded()
	}
	o.tunnel.Send(f)
	switch f.(type) {
	case proto.LeaveRoom:
		o.leaving = true
	case proto.Leave, proto.Abandon:
		s.hangUp()
	}
	return true
}
