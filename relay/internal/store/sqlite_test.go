package store_test

import (
	"testing"

	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/relay/internal/store/storetest"
	"github.com/linkhold/linkhold/seat"
)

func manyRooms(n uint32) (c store.Contents) {
	for id := range n {
		c.Rooms = append(c.Rooms, storetest.Room(id+1))
	}
	return c
}

func folderSize(t *testing.T, dir string) (size int) {
	for _, content := range files(t, dir) {
		size += len(content)
	}
	return size
}

func TestTheFilesShrinkBackAsRoomsEnd(t *testing.T) {
	dir := t.TempDir()
	db := openEmpty(t, dir)
	check(t, db.Tidy())
	empty := folderSize(t, dir)

	rooms := manyRooms(300)
	check(t, db.Commit(storetest.BatchOf(rooms)))
	check(t, db.Tidy())
	full := folderSize(t, dir)

	var ends []store.Change
	for _, room := range rooms.Rooms {
		ends = append(ends, store.Change{Room: room.Record.ID, Write: seat.Write{Ended: true}})
	}
	check(t, db.Commit(store.NewBatch(ends...)))
	check(t, db.Tidy())
	if after := folderSize(t, dir); full < 5*empty || after != empty {
		t.Fatalf("the files went from %d bytes to %d and back to %d", empty, full, after)
	}
}

func TestAFullDiskStoresNoneOfABatchUntilThereIsSpace(t *testing.T) {
	dir := t.TempDir()
	db, rooms := openEmpty(t, dir), manyRooms(100)
	_, err := db.DB().Exec("PRAGMA max_page_count = 30")
	check(t, err)
	if db.Commit(storetest.BatchOf(rooms)) == nil {
		t.Fatal("a hundred rooms fitted in thirty pages")
	}
	_, got := open(t, copyOf(t, dir))
	storetest.Expect(t, got, store.Contents{})

	_, err = db.DB().Exec("PRAGMA max_page_count = 100000")
	check(t, err)
	check(t, db.Commit(storetest.BatchOf(rooms)))
	_, got = open(t, copyOf(t, dir))
	storetest.Expect(t, got, rooms)
}
