package relay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay/internal/admin"
	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/seat"
)

var errNoRoom = registry.Refuse(registry.ErrNotFound, "that room has ended")

// A roomQuery asks one relay for rooms. With After, it goes on from an earlier page.
type roomQuery struct {
	admin.RoomQuery
	After *age
}

// A roomPage is some of a relay's rooms, oldest first. Next is set if the limit ended it.
type roomPage struct {
	Rooms []Room
	Next  *age
}

func (r *Relay) reportRooms(q roomQuery) (page roomPage) {
	for _, room := range r.lobby.oldestFirst() {
		if q.After != nil && room.age.compare(*q.After) <= 0 {
			continue
		}
		if report := room.report(); len(report.Seats) > 0 && q.Matches(report) {
			page.Rooms = append(page.Rooms, report)
		}
		if len(page.Rooms) >= q.Limit {
			page.Next = &room.age
			break
		}
	}
	return page
}

func (o *operator) Rooms(ctx context.Context, q admin.RoomQuery) []Room {
	rooms := slices.Concat(o.reportRooms(roomQuery{RoomQuery: q}).Rooms, o.roomsElsewhere(ctx, q))
	slices.SortStableFunc(rooms, func(a, b Room) int { return a.Created.Compare(b.Created) })
	return append([]Room{}, rooms[:min(q.Limit, len(rooms))]...)
}

// An eviction names the seats that an operator takes away: all of a room's, or with Kick one.
type eviction struct {
	Room uint32
	Kick bool
	Slot uint8
	// Generation is any for 0.
	Generation uint32
}

func (e eviction) takes(s Seat) bool {
	return !e.Kick || s.Slot == e.Slot && s.Generation == cmp.Or(e.Generation, s.Generation)
}

func (e eviction) reason() proto.Reason {
	if e.Kick {
		return proto.Kicked
	}
	return proto.RoomClosed
}

func (o *operator) CloseRoom(ctx context.Context, id uint32) (Room, error) {
	return o.evict(ctx, eviction{Room: id})
}

func (o *operator) Kick(ctx context.Context, id uint32, slot uint8, generation uint32) (Seat, error) {
	was, err := o.evict(ctx, eviction{id, true, slot, generation})
	if err != nil {
		return Seat{}, err
	}
	if len(was.Seats) == 0 {
		return Seat{}, registry.Refuse(registry.ErrNotFound, "slot %d of room %s is empty, or has a new player", slot, was.Code)
	}
	return was.Seats[0], nil
}

// evict returns the room as it was, with only the seats that it took away.
func (o *operator) evict(ctx context.Context, e eviction) (Room, error) {
	was, err := o.evictHere(ctx, e)
	if was == nil && err == nil {
		was, err = o.evictElsewhere(ctx, e)
	}
	if was == nil {
		return Room{}, cmp.Or(err, errNoRoom)
	}
	return *was, err
}

// evictHere returns nil if this relay does not run the room.
func (r *Relay) evictHere(ctx context.Context, e eviction) (*Room, error) {
	room := r.lobby.withID(e.Room)
	if room == nil {
		return nil, nil
	}
	was := room.takeSeats(e)
	if err := r.awaitStore(ctx); err != nil || !room.isLost() {
		return &was, err
	}
	return &was, errors.New("the room has moved to another node; try again")
}

func (r *room) takeSeats(e eviction) Room {
	r.mu.Lock()
	defer r.mu.Unlock()
	was := r.reportLocked()
	was.Seats = slices.DeleteFunc(was.Seats, func(s Seat) bool { return !e.takes(s) })
	r.evict(e.reason(), func(slot uint8, _ seat.Player) bool {
		return slices.ContainsFunc(was.Seats, func(s Seat) bool { return s.Slot == slot })
	})
	return was
}

func (r *room) report() Room {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reportLocked()
}

func (r *room) reportLocked() Room {
	v := r.core.View(r.relay.clock.now())
	game, _ := r.relay.registry.GameWithKey(v.Game)
	report := Room{
		ID: v.ID, Code: v.Code, Game: cmp.Or(game.Name, v.Game), GameKey: v.Game, Params: v.Params, State: "waiting",
		Public: v.Public, Capacity: v.Capacity, Created: v.Created.UTC(), HoldMS: v.Hold.Milliseconds(),
		Backlog: v.Backlog, BacklogLimit: r.relay.cfg.Backlog,
	}
	if node := r.relay.node; node != nil {
		report.Node = node.Name()
	}
	if v.Playing {
		report.State = "playing"
	}
	for _, s := range v.Seats {
		report.Seats = append(report.Seats, r.reportSeat(s, v.Master))
	}
	return report
}

func (r *room) reportSeat(s seat.Occupant, master uint8) Seat {
	report := Seat{
		Slot: s.Slot, Generation: s.Generation, Name: s.Name, Account: s.Account, Master: s.Slot == master, Idle: s.Idle, Behind: s.Behind,
		Device: auth.Identity{Account: s.Account, Device: s.Device}.DeviceName(),
	}
	if s.Away != proto.NoReason {
		report.Away, report.Reason = true, s.Away.String()
	}
	if s.Left != proto.NoDeadline {
		report.HeldMS = new(s.Left.Milliseconds())
	}
	if address := r.addresses[s.Slot]; address.IsValid() {
		report.Address = address.String()
	}
	if connected := r.sessions[s.Conn]; connected != nil {
		report.Transport, report.RoundTripMS = carrierOf(connected.conn).String(), float64(connected.conn.RoundTrip())/float64(time.Millisecond)
	}
	return report
}

func carrierOf(conn carrier) transport.Transport {
	if conn.IsQUIC() {
		return transport.QUIC
	}
	return transport.WebSocket
}
