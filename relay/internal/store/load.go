package store

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/seat"
)

func load(db *sql.DB, version int) (c Contents, err error) {
	var verdict string
	if err := db.QueryRow("PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return c, err
	} else if verdict != "ok" {
		return c, fmt.Errorf("SQLite says %q", verdict)
	}
	if c.Rooms, err = loadRooms(db); err == nil {
		c.Snapshots, err = loadSnapshots(db)
	}
	if err == nil && version >= registrySchema {
		c.Registry, err = loadRegistry(db)
	}
	return c, err
}

func loadRooms(db *sql.DB) (rooms []seat.Stored, err error) {
	events, err := loadEvents(db)
	if err != nil {
		return nil, err
	}
	err = eachRow(db, "SELECT id, record, cursors FROM rooms LEFT JOIN progress ON room = id ORDER BY id", func(row *sql.Rows) error {
		var id uint32
		var record, progress []byte
		if err := row.Scan(&id, &record, &progress); err != nil {
			return err
		}
		room, err := decodeRoom(id, record, progress, events[id])
		if err != nil {
			return fmt.Errorf("room %d: %w", id, err)
		}
		rooms = append(rooms, room)
		return nil
	})
	return rooms, err
}

func decodeRoom(id uint32, record, progress []byte, events []seat.Event) (room seat.Stored, err error) {
	room.Events = events
	if room.Record, err = decodeRecord(id, record); err != nil {
		return room, err
	}
	if room.Progress, err = decodeProgress(progress); err != nil {
		return room, err
	}
	return room, CheckRoom(room)
}

func loadEvents(db *sql.DB) (map[uint32][]seat.Event, error) {
	events := map[uint32][]seat.Event{}
	return events, eachRow(db, "SELECT room, number, frame FROM events ORDER BY room, number", func(row *sql.Rows) error {
		var room uint32
		var number uint64
		var frame []byte
		if err := row.Scan(&room, &number, &frame); err != nil {
			return err
		}
		event, err := decodeEvent(number, frame)
		events[room] = append(events[room], event)
		return err
	})
}

func loadSnapshots(db *sql.DB) (snapshots []Snapshot, err error) {
	err = eachRow(db, "SELECT game, device, room, slot, epoch, barred, saved_ms, data FROM snapshots ORDER BY game, device", func(row *sql.Rows) error {
		var s Snapshot
		var saved int64
		if err := row.Scan(&s.Game, &s.Device, &s.RoomID, &s.Slot, &s.Epoch, &s.Barred, &saved, &s.Data); err != nil {
			return err
		}
		if s.Slot >= proto.MaxSeats || len(s.Data) > proto.MaxSnapshot {
			return errors.New("a snapshot is out of range")
		}
		s.Saved = time.UnixMilli(saved).UTC()
		snapshots = append(snapshots, s)
		return nil
	})
	return snapshots, err
}

func eachRow(db *sql.DB, query string, scan func(*sql.Rows) error) error {
	rows, err := db.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
