package relay

import (
	"cmp"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/seat"
)

// A carrier is a connection to an adapter: its own, or a tunnel from the node that has that.
type carrier interface {
	Serve(transport.Handler) error
	Send(proto.Frame)
	SendState(proto.State)
	Pace(proto.Pace)
	Close()
	Abort()
	RemoteAddr() netip.AddrPort
	IsQUIC() bool
	RoundTrip() time.Duration
}

// A session is one adapter's connection.
type session struct {
	// Set before serve.
	relay     *Relay
	conn      carrier
	id        seat.Conn
	origin    origin
	admission admission
	opened    time.Time
	frames    *rate.Limiter

	// Set at HELLO, by the goroutine that calls Frame.
	game    string
	player  seat.Player
	tunnels int // opened so far

	// Shared.
	visit   atomic.Pointer[auth.Visit] // nil until a HELLO has proved who it is
	version atomic.Uint32              // 0 until HELLO
	room    atomic.Pointer[room]       // where its latest JOIN went, seat or no seat
	outpost atomic.Pointer[outpost]    // in place of room, for one on another node
	seated  atomic.Bool
	// onTrial is set while a connection past the limits has not resumed a seat.
	onTrial atomic.Bool
	heard   atomic.Int64 // when, in nanoseconds after opened
	ended   chan struct{}

	mu       sync.Mutex
	watchdog *time.Timer
}

func newSession(r *Relay, conn carrier) *session {
	limits := r.cfg.Limits
	return &session{
		relay: r, conn: conn, origin: originOf(conn.RemoteAddr().Addr()), opened: time.Now(),
		frames: rate.NewLimiter(rate.Limit(limits.FrameRate), limits.FrameBurst), ended: make(chan struct{}),
	}
}

func (s *session) serve() {
	defer s.relay.door.leave(s)
	s.onTrial.Store(s.admission == resumeOnly)
	if s.admission == turnedAway {
		s.relay.metrics.countRefusal(proto.RelayFull)
		s.end(proto.RelayFull)
	}
	if s.admission != visiting {
		s.watch()
	}
	err := s.conn.Serve(s)
	s.relay.log.Debug().Stringer("address", s.conn.RemoteAddr()).AnErr("cause", err).Msg("connection closed")
	s.markEnded()
	why, _ := errors.AsType[proto.Reason](err)
	s.exitRoom(cmp.Or(why, proto.ConnectionLost))
}

// send drops a frame that the adapter's version does not have.
func (s *session) send(frames ...proto.Frame) {
	version := uint8(max(s.version.Load(), proto.Version2))
	for _, f := range frames {
		if proto.MinVersion(f) <= version {
			s.conn.Send(f)
		}
	}
}

// reply answers a frame, after whatever the session's room has for it.
func (s *session) reply(frames ...proto.Frame) {
	if r := s.room.Load(); r != nil {
		r.reply(s, frames...)
		return
	}
	s.send(frames...)
}

// end tells the adapter why and closes. Its seat is held.
func (s *session) end(why proto.Reason) {
	if s.markEnded() {
		s.sayLast(why)
	}
}

// roomOrEnd returns the session's room. With none it is end, before a JOIN under way can let a room speak too.
func (s *session) roomOrEnd(why proto.Reason) *room {
	s.mu.Lock()
	r := s.room.Load()
	ended := r == nil && s.markEndedLocked()
	s.mu.Unlock()
	if ended {
		s.sayLast(why)
	}
	return r
}

func (s *session) setRoom(r *room) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.room.Store(r)
}

func (s *session) sayLast(why proto.Reason) {
	s.relay.log.Debug().Stringer("address", s.conn.RemoteAddr()).Stringer("reason", why).Msg("ending a connection")
	s.send(why.Frames()...)
	s.conn.Close()
	s.exitRoom(why)
}

// hangUp closes once what is queued has been sent.
func (s *session) hangUp() {
	s.markEnded()
	s.conn.Close()
}

// sendAway tells the adapter to come back, perhaps through another node. Unlike end, it leaves the room alone.
func (s *session) sendAway() {
	s.send(proto.RelayRestarting.Frames()...)
	s.hangUp()
}

func (s *session) abort() {
	s.markEnded()
	s.conn.Abort()
}

// markEnded makes the session ignore what still comes, and reports whether this call did it.
func (s *session) markEnded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.markEndedLocked()
}

func (s *session) markEndedLocked() bool {
	if s.hasEnded() {
		return false
	}
	close(s.ended)
	if s.watchdog != nil {
		s.watchdog.Stop()
	}
	return true
}

func (s *session) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// await reports whether done was closed before the session ended, which silence brings about.
func (s *session) await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-s.ended:
		return false
	}
}

func (s *session) exitRoom(why proto.Reason) {
	if r := s.room.Swap(nil); r != nil {
		r.exit(s, why)
	}
	if o := s.outpost.Swap(nil); o != nil {
		o.tunnel.CloseFor(why)
	}
}

func (s *session) becomeSeated() {
	s.hear(time.Now())
	s.seated.Store(true)
}

func (s *session) hear(now time.Time) { s.heard.Store(int64(now.Sub(s.opened))) }

// watch ends the session if its time is up, and otherwise looks again when it may be.
func (s *session) watch() {
	deadline, why := s.deadline()
	left := deadline - time.Since(s.opened)
	if left <= 0 {
		s.end(why)
		return
	}
	// Taking a seat shortens the limit, so never sleep through that.
	left = min(left, s.relay.cfg.Limits.SeatedSilence)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.hasEnded():
	case s.watchdog == nil:
		s.watchdog = time.AfterFunc(left, s.watch)
	default:
		s.watchdog.Reset(left)
	}
}

// deadline returns how long after it opened the session ends if nothing more comes, and why.
func (s *session) deadline() (time.Duration, proto.Reason) {
	limits, heard := &s.relay.cfg.Limits, time.Duration(s.heard.Load())
	switch version := s.version.Load(); {
	case version == 0:
		return limits.Hello, proto.Timeout
	case s.onTrial.Load():
		return limits.Hello, proto.RelayFull
	case s.seated.Load() && (version >= proto.Version3 || s.conn.IsQUIC()):
		return heard + limits.SeatedSilence, proto.Timeout
	}
	return heard + limits.Silence, proto.Timeout
}

func (s *session) address() netip.Addr { return s.conn.RemoteAddr().Addr().Unmap() }
