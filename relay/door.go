package relay

import (
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/linkhold/linkhold/seat"
)

// An origin is the unit of per-address limits: an IPv4 address, or the /64 that one IPv6 customer has.
type origin = netip.Prefix

func originOf(addr netip.Addr) origin {
	addr = addr.Unmap()
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	if addr.IsLoopback() {
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	return prefix
}

// A tally counts something for each origin but loopback, which has no limits.
type tally map[origin]int

func (t tally) add(o origin, n int) {
	if !o.IsValid() || o.Addr().IsLoopback() {
		return
	}
	if t[o] += n; t[o] == 0 {
		delete(t, o)
	}
}

// An admission is what the limits on connections allow a new one.
type admission uint8

const (
	admitted admission = iota
	// resumeOnly is past a limit, but within the room kept for every seat to redial once.
	resumeOnly
	turnedAway
	// visiting comes through another node, which has counted it.
	visiting
)

// The door counts connections against the limits.
type door struct {
	limits Limits

	mu       sync.Mutex
	sessions map[seat.Conn]*session
	count    int // of sessions that are admitted or resumeOnly
	from     tally
	seats    int
	lastConn seat.Conn
}

func newDoor(limits Limits) *door {
	return &door{limits: limits, sessions: map[seat.Conn]*session{}, from: tally{}}
}

// enter gives a new session its number and its admission.
func (d *door) enter(s *session) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.admission != visiting {
		// The time, so that rooms can tell the later of two connections to different nodes.
		d.lastConn = max(d.lastConn+1, seat.Conn(s.opened.UnixNano()))
		s.id, s.admission = d.lastConn, d.judge(s.origin)
	}
	for d.sessions[s.id] != nil { // two nodes' clocks can give one number
		s.id++
	}
	if d.sessions[s.id] = s; s.admission < turnedAway {
		d.count++
		d.from.add(s.origin, 1)
	}
}

func (d *door) judge(o origin) admission {
	all, each := d.limits.Connections, d.limits.ConnectionsPerAddress
	switch {
	case d.count < all && d.from[o] < each:
		return admitted
	case d.count < all+d.seats && d.from[o] < each+min(d.seats, each):
		return resumeOnly
	}
	return turnedAway
}

func (d *door) leave(s *session) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.sessions, s.id)
	if s.admission < turnedAway {
		d.count--
		d.from.add(s.origin, -1)
	}
}

func (d *door) connections() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.count
}

func (d *door) addSeats(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seats += n
}

// each calls f, with no lock held, for every session.
func (d *door) each(f func(*session)) {
	d.mu.Lock()
	sessions := slices.Collect(maps.Values(d.sessions))
	d.mu.Unlock()
	for _, s := range sessions {
		f(s)
	}
}
