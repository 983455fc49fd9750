package relay

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/linkhold/linkhold/seat"
)

const (
	codes = 1_000_000
	// codeTries bounds the search for a free code in a game that has used nearly all.
	codeTries = 100
)

type codeKey struct{ game, code string }

// A pool is the rooms that one kind of matchmaking request may be given.
type pool struct {
	game     string
	params   string
	capacity uint8
	build    string // empty for relaxed rooms, which take any
}

func poolOf(s seat.Setup, relaxed bool) pool {
	p := pool{game: s.Game, params: s.Params, capacity: s.Capacity}
	if !relaxed {
		p.build = s.Build.Key()
	}
	return p
}

// The lobby finds rooms by id, by code and for matchmaking.
type lobby struct {
	limits Limits
	// matching is held from finding a room, or none, until the player sits, so
	// that requests which come together end up together.
	matching sync.Mutex

	mu        sync.Mutex
	byID      map[uint32]*room
	byCode    map[codeKey]*room
	open      map[pool][]*room // oldest first
	from      tally
	lastOrder uint64
}

func newLobby(limits Limits) *lobby {
	return &lobby{limits: limits, byID: map[uint32]*room{}, byCode: map[codeKey]*room{}, open: map[pool][]*room{}, from: tally{}}
}

func randomUint32() uint32 {
	var b [4]byte
	rand.Read(b[:])
	return binary.BigEndian.Uint32(b[:])
}

// add gives setup a free id and code and lists the room that build makes of it.
// It returns nil at a limit.
func (l *lobby) add(setup seat.Setup, from origin, build func(seat.Setup) *room) *room {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.byID) >= l.limits.Rooms || l.from[from] >= l.limits.RoomsPerAddress {
		return nil
	}
	for range codeTries {
		setup.ID, setup.Code = randomUint32(), fmt.Sprintf("%06d", randomUint32()%codes)
		if setup.ID != 0 && l.byID[setup.ID] == nil && l.byCode[codeKey{setup.Game, setup.Code}] == nil {
			r := build(setup)
			r.origin = from
			l.list(r)
			return r
		}
	}
	return nil
}

func (l *lobby) addLoaded(r *room) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list(r)
}

func (l *lobby) list(r *room) {
	l.lastOrder++
	r.order = l.lastOrder
	l.byID[r.id], l.byCode[r.key] = r, r
	l.from.add(r.origin, 1)
}

func (l *lobby) remove(r *room) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byID[r.id] == r {
		delete(l.byID, r.id)
		delete(l.byCode, r.key)
		l.from.add(r.origin, -1)
	}
}

func (l *lobby) withID(id uint32) *room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[id]
}

func (l *lobby) withCode(game, code string) *room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byCode[codeKey{game, code}]
}

func (l *lobby) all() []*room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.byID))
}

func (l *lobby) oldestFirst() []*room {
	rooms := l.all()
	slices.SortFunc(rooms, func(a, b *room) int { return cmp.Compare(a.order, b.order) })
	return rooms
}

// setOpen offers a room to matchmaking, or withdraws it.
func (l *lobby) setOpen(r *room, p pool, open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rooms := l.open[p]
	i, _ := slices.BinarySearchFunc(rooms, r, func(a, b *room) int { return cmp.Compare(a.order, b.order) })
	switch {
	case open:
		l.open[p] = slices.Insert(rooms, i, r)
	case len(rooms) == 1:
		delete(l.open, p)
	case i == 0:
		rooms[0], l.open[p] = nil, rooms[1:] // the usual case, in constant time
	default:
		l.open[p] = slices.Delete(rooms, i, i+1)
	}
}

// oldestOpen returns the room that matchmaking gives a player who would otherwise create wanted.
func (l *lobby) oldestOpen(wanted seat.Setup) (oldest *room) {
	pools := [...]pool{poolOf(wanted, false), poolOf(wanted, true)}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range pools {
		if rooms := l.open[p]; len(rooms) > 0 && (oldest == nil || rooms[0].order < oldest.order) {
			oldest = rooms[0]
		}
	}
	return oldest
}
