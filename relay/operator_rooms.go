package relay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/seat"
)

var errNoRoom = registry.Refuse(registry.ErrNotFound, "that room has ended")

func (o *operator) Rooms() []Room {
	rooms := []Room{}
	for _, r := range o.lobby.oldestFirst() {
		if report := r.report(); len(report.Seats) > 0 {
			rooms = append(rooms, report)
		}
	}
	return rooms
}

func (o *operator) CloseRoom(ctx context.Context, id uint32) (Room, error) {
	was, err := o.evict(id, proto.RoomClosed, func(Seat) bool { return true })
	if err != nil {
		return Room{}, err
	}
	return was, o.awaitStore(ctx)
}

func (o *operator) Kick(ctx context.Context, id uint32, slot uint8, generation uint32) (Seat, error) {
	was, err := o.evict(id, proto.Kicked, func(s Seat) bool { return s.Slot == slot && s.Generation == cmp.Or(generation, s.Generation) })
	if err != nil {
		return Seat{}, err
	}
	if len(was.Seats) == 0 {
		return Seat{}, registry.Refuse(registry.ErrNotFound, "slot %d of room %s is empty, or has a new player", slot, was.Code)
	}
	return was.Seats[0], o.awaitStore(ctx)
}

// evict takes away a room's seats that match, and returns the room as it was, with only those.
func (o *operator) evict(id uint32, why proto.Reason, match func(Seat) bool) (Room, error) {
	r := o.lobby.withID(id)
	if r == nil {
		return Room{}, errNoRoom
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	was := r.reportLocked()
	was.Seats = slices.DeleteFunc(was.Seats, func(s Seat) bool { return !match(s) })
	r.evict(why, func(slot uint8, _ seat.Player) bool {
		return slices.ContainsFunc(was.Seats, func(s Seat) bool { return s.Slot == slot })
	})
	return was, nil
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
	if v.Playing {
		report.State = "playing"
	}
	for _, s := range v.Seats {
		report.Seats = append(report.Seats, r.reportSeat(s, v.Master))
	}
	return report
}

func (r *room) reportSeat(s seat.SeatView, master uint8) Seat {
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

func carrierOf(conn *transport.Conn) transport.Transport {
	if conn.IsQUIC() {
		return transport.QUIC
	}
	return transport.WebSocket
}
