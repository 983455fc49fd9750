package store_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/relay/internal/store/storetest"
	"github.com/linkhold/linkhold/seat"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type inMemory struct{ store.Memory }

func (m *inMemory) Reopen() store.Contents { return m.Contents() }

func TestMemoryKeepsTheContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) storetest.Subject { return new(inMemory) })
}

type onDisk struct {
	*store.SQLite
	t   *testing.T
	dir string
}

func (d *onDisk) Reopen() (c store.Contents) {
	check(d.t, d.Close())
	d.SQLite, c = open(d.t, d.dir)
	return c
}

func TestSQLiteKeepsTheContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Subject {
		dir := t.TempDir()
		return &onDisk{openEmpty(t, dir), t, dir}
	})
}

func FuzzAStoredRoomThatIsAcceptedCanRun(f *testing.F) {
	portable, err := storetest.BatchOf(storetest.Sample()).Rooms[1].Portable()
	check(f, err)
	text, err := json.Marshal(portable)
	check(f, err)
	f.Add(text)
	f.Fuzz(func(_ *testing.T, text []byte) {
		var p store.Portable
		var room seat.Stored
		if json.Unmarshal(text, &p) != nil {
			return
		}
		if change, err := p.RoomChange(1); err == nil {
			change.ApplyTo(&room)
		}
		if store.CheckRoom(room) == nil {
			r := seat.Load(seat.Rules{Backlog: 8}, room, time.Time{})
			r.Wake(time.Time{})
			r.Wake(time.Now())
		}
	})
}
