package storetest

import (
	"strings"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/seat"
)

var created = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// Forever is an age that no snapshot of these tests reaches.
const Forever = 200 * 365 * 24 * time.Hour

// Room sets every stored field, with bytes that are not UTF-8 where a game may choose them.
func Room(id uint32) seat.Stored {
	player := seat.StoredSeat{
		Player: seat.Player{Account: "account", Device: "device", ID: proto.PlayerID{1, 2, 3, 4, 5, 6, 7, 8}, Name: "bléu"},
		Slot:   2, Generation: 0xFFFFFFF1, TokenHash: [32]byte{9, 31: 9},
		Restoring: true, Plan: []byte{0, 0xFF}, LastRequest: seat.Seq{Set: true, Number: 7},
	}
	room := seat.Stored{
		Record: seat.Record{
			Setup: seat.Setup{
				ID: id, Game: "game\xFF", Code: "012345", Params: "mode\x00\xFE", Capacity: 4, Public: true, Created: created,
				Hold: time.Minute, Relaxed: true, Build: proto.Build{Version: "1.\xC0", Types: []proto.MessageType{{Name: "mo\xFFve", Hash: 77}}},
			},
			Playing: true, Generation: 0xFFFFFFF2, Snapshots: true, Epoch: 3,
			Turn: seat.Turn{Number: 5, Slot: 2, Limit: 20 * time.Second}, Clocked: true, Seats: []seat.StoredSeat{player},
		},
		Progress: seat.Progress{FirstEvent: 10, NextEvent: 12},
		Events:   []seat.Event{Event(10), Event(11)},
	}
	room.Progress.Cursors[2] = seat.Cursor{Head: 10, LastEvent: seat.Seq{Set: true, Number: 65535}}
	return room
}

// Event returns an event of the largest size.
func Event(number uint64) seat.Event {
	id := proto.EventID{From: 1, Seq: uint16(number), Generation: 0xFFFFFFF2}
	return seat.Event{Number: number, ReliableIn: proto.ReliableIn{EventID: id, Data: []byte(strings.Repeat("e", proto.MaxEvent))}}
}

func sampleSnapshot() store.Snapshot {
	return store.Snapshot{
		Snapshot: seat.Snapshot{Game: "game\xFF", Device: "device", RoomID: 0xFFFFFFF0, Slot: 2, Epoch: 3, Data: []byte{0, 1}, Barred: proto.TurnTimeout},
		Saved:    created,
	}
}

// Sample is what the fixtures of earlier stores hold, so it never changes.
func Sample() store.Contents {
	return store.Contents{Rooms: []seat.Stored{Room(1), Room(0xFFFFFFF0)}, Snapshots: []store.Snapshot{sampleSnapshot()}}
}

// BatchOf returns the batch that stores c.
func BatchOf(c store.Contents) *store.Batch {
	b := store.NewBatch()
	for _, room := range c.Rooms {
		b.Rooms[room.Record.ID] = &store.RoomChange{Record: &room.Record, Progress: &room.Progress, Events: room.Events}
	}
	for _, s := range c.Snapshots {
		b.Snapshots[store.KeyOf(s.Snapshot)] = store.SnapshotWrite{Snapshot: &s}
	}
	return b
}

// Registry sets every stored field of a registry.
func Registry() registry.Entries {
	return registry.Entries{
		Devices: []registry.Device{{Name: "bléu", Account: "team", ID: "id1", Added: created, Revoked: true}, {Name: "red", Account: "team", ID: "id2", Added: created}},
		Games:   []registry.Game{{Name: "Pong'; DROP TABLE games", Key: "007", Added: created, Disabled: true}},
		Bans:    []registry.Ban{{Target: "192.0.2.0/24", Note: "guessing", Added: created}},
	}
}
