package relay

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"sync"

	"github.com/linkhold/linkhold/seat"
)

const (
	codes = 1_000_000
	// codeTries bounds the search for a free code when nearly all are in use.
	codeTries = 100
)

// newRoomID returns a random id. Its last six digits are the room's code, so
// that in a cluster one write reserves both, and a snapshot leads to its room.
func newRoomID() uint32 {
	const lowest, count = codes, math.MaxUint32/codes*codes - codes
	return lowest + randomUint32()%count
}

func codeOf(id uint32) string { return fmt.Sprintf("%06d", id%codes) }

var validCode = regexp.MustCompile(`^[0-9]{6}$`)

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

// An age orders rooms, oldest first, wherever they began. Listed tells apart those of one instant.
type age struct {
	Created int64
	Listed  uint64
}

func (a age) compare(b age) int {
	return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Listed, b.Listed))
}

func byAge(a, b *room) int { return a.age.compare(b.age) }

// The lobby finds rooms by id, by code and for matchmaking.
type lobby struct {
	limits Limits
	// matching is held from finding a room, or none, until the player sits, so
	// that requests which come together end up together.
	matching sync.Mutex

	mu     sync.Mutex
	byID   map[uint32]*room
	byCode map[string]*room
	open   map[pool][]*room // oldest first
	from   tally
	listed uint64
}

func newLobby(limits Limits) *lobby {
	return &lobby{limits: limits, byID: map[uint32]*room{}, byCode: map[string]*room{}, open: map[pool][]*room{}, from: tally{}}
}

func randomUint32() uint32 {
	var b [4]byte
	rand.Read(b[:])
	return binary.BigEndian.Uint32(b[:])
}

// hasSpace reports whether the limits allow one more room.
func (l *lobby) hasSpace(from origin) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hasSpaceLocked(from)
}

func (l *lobby) hasSpaceLocked(from origin) bool {
	return len(l.byID) < l.limits.Rooms && l.from[from] < l.limits.RoomsPerAddress
}

// add lists a new room, unless its code is in use or a limit is reached.
func (l *lobby) add(r *room) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.hasSpaceLocked(r.origin) || l.byCode[r.code] != nil || l.byID[r.id] != nil {
		return false
	}
	l.list(r)
	return true
}

func (l *lobby) addLoaded(r *room) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list(r)
}

func (l *lobby) list(r *room) {
	l.listed++
	r.age.Listed = l.listed
	l.byID[r.id], l.byCode[r.code] = r, r
	l.from.add(r.origin, 1)
}

func (l *lobby) remove(r *room) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byID[r.id] == r {
		delete(l.byID, r.id)
		delete(l.byCode, r.code)
		l.from.add(r.origin, -1)
	}
}

func (l *lobby) withID(id uint32) *room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[id]
}

func (l *lobby) withCode(code string) *room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byCode[code]
}

func (l *lobby) all() []*room {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.byID))
}

func (l *lobby) oldestFirst() []*room {
	rooms := l.all()
	slices.SortFunc(rooms, byAge)
	return rooms
}

// setOpen offers a room to matchmaking, or withdraws it.
func (l *lobby) setOpen(r *room, p pool, open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rooms := l.open[p]
	i, _ := slices.BinarySearchFunc(rooms, r, byAge)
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
		if rooms := l.open[p]; len(rooms) > 0 && (oldest == nil || byAge(rooms[0], oldest) < 0) {
			oldest = rooms[0]
		}
	}
	return oldest
}
