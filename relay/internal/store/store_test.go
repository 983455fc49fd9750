package store

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/seat"
)

var created = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// sampleRoom sets every stored field, with bytes that are not UTF-8 where a game may choose them.
func sampleRoom(id uint32) seat.Stored {
	player := seat.SeatRecord{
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
			Turn: seat.Turn{Number: 5, Slot: 2, Limit: 20 * time.Second}, Clocked: true, Seats: []seat.SeatRecord{player},
		},
		Progress: seat.Progress{FirstEvent: 10, NextEvent: 12},
		Events:   []seat.Event{sampleEvent(10), sampleEvent(11)},
	}
	room.Progress.Cursors[2] = seat.Cursor{Head: 10, LastEvent: seat.Seq{Set: true, Number: 65535}}
	return room
}

func sampleEvent(number uint64) seat.Event {
	id := proto.EventID{From: 1, Seq: uint16(number), Generation: 0xFFFFFFF2}
	return seat.Event{Number: number, ReliableIn: proto.ReliableIn{EventID: id, Data: []byte(strings.Repeat("e", proto.MaxEvent))}}
}

func sampleSnapshot() Snapshot {
	return Snapshot{
		seat.Snapshot{Game: "game\xFF", Device: "device", RoomID: 0xFFFFFFF0, Slot: 2, Epoch: 3, Data: []byte{0, 1}, Barred: proto.TurnTimeout},
		created,
	}
}

func sampleContents() Contents {
	return Contents{Rooms: []seat.Stored{sampleRoom(1), sampleRoom(0xFFFFFFF0)}, Snapshots: []Snapshot{sampleSnapshot()}}
}

// batchOf returns the batch that stores c.
func batchOf(c Contents) *Batch {
	b := NewBatch()
	for _, room := range c.Rooms {
		b.Rooms[room.Record.ID] = &RoomChange{Record: &room.Record, Progress: &room.Progress, Events: room.Events}
	}
	for _, s := range c.Snapshots {
		b.Snapshots[KeyOf(s.Snapshot)] = &s
	}
	return b
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectContents(t *testing.T, got, want Contents) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got\n%+v\nwant\n%+v", got, want)
	}
}

// A subject is a Backend under test. Its reopen returns what a restart would find.
type subject struct {
	Backend
	reopen func() Contents
}

var backends = map[string]func(*testing.T) *subject{
	"memory": func(*testing.T) *subject {
		m := new(Memory)
		return &subject{m, m.Contents}
	},
	"sqlite": func(t *testing.T) *subject {
		dir := t.TempDir()
		db := openEmpty(t, dir)
		s := &subject{Backend: db}
		s.reopen = func() (c Contents) {
			check(t, db.Close())
			db, c = open(t, dir)
			s.Backend = db
			return c
		}
		return s
	},
}

func eachBackend(t *testing.T, test func(*testing.T, *subject)) {
	for name, newSubject := range backends {
		t.Run(name, func(t *testing.T) { test(t, newSubject(t)) })
	}
}

func TestWhatIsCommittedComesBackWhole(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *subject) {
		check(t, s.Commit(batchOf(sampleContents())))
		expectContents(t, s.reopen(), sampleContents())
	})
}

func TestABatchMayBeCommittedTwice(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *subject) {
		batch := batchOf(sampleContents())
		check(t, s.Commit(batch))
		check(t, s.Commit(batch))
		expectContents(t, s.reopen(), sampleContents())
	})
}

// step admits one event to a room, and has its only seat acknowledge acks.
func step(room *seat.Stored, acks uint64) Change {
	event, progress := sampleEvent(room.Progress.NextEvent), room.Progress
	progress.NextEvent++
	progress.FirstEvent += acks
	progress.Cursors[2].Head += acks
	write := seat.Write{Progress: &progress, Admitted: &event}
	room.Events = slices.Clone(room.Events)
	room.Apply(write)
	return Change{Room: room.Record.ID, Write: write}
}

func TestABatchIsTheSumOfItsChanges(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *subject) {
		want := sampleContents()
		check(t, s.Commit(batchOf(want)))
		s.reopen()
		room := &want.Rooms[0]
		check(t, s.Commit(NewBatch(step(room, 0), step(room, 3), step(room, 0))))
		check(t, s.Commit(NewBatch(step(room, 1))))
		expectContents(t, s.reopen(), want)
	})
}

func TestAnEndedRoomAndADeletedSnapshotLeaveNothing(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *subject) {
		c := sampleContents()
		check(t, s.Commit(batchOf(c)))
		check(t, s.Commit(NewBatch(
			step(&c.Rooms[0], 0),
			Change{Room: 1, Write: seat.Write{Ended: true}},
			Change{Snapshots: map[SnapshotKey]*Snapshot{KeyOf(c.Snapshots[0].Snapshot): nil}},
		)))
		expectContents(t, s.reopen(), Contents{Rooms: c.Rooms[1:]})

		again := sampleRoom(1)
		again.Progress.NextEvent, again.Events = 10, nil
		check(t, s.Commit(batchOf(Contents{Rooms: []seat.Stored{again}})))
		expectContents(t, s.reopen(), Contents{Rooms: []seat.Stored{again, c.Rooms[1]}})
	})
}

func FuzzDecodeRoom(f *testing.F) {
	room := sampleRoom(1)
	record, err := encodeRecord(&room.Record)
	check(f, err)
	f.Add(record, appendProgress(nil, &room.Progress))
	f.Fuzz(func(_ *testing.T, record, progress []byte) {
		if stored, err := decodeRoom(1, record, progress, room.Events); err == nil {
			r := seat.Load(seat.Rules{Backlog: 8}, stored, created)
			r.Wake(created)
			r.Wake(created.Add(time.Hour))
		}
	})
}
