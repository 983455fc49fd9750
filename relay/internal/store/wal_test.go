package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/relay/internal/store/storetest"
)

const walFile = store.DatabaseFile + "-wal"

func commitRoom(db *store.SQLite, id uint32) error {
	contents := manyRooms(id)
	contents.Rooms = contents.Rooms[id-1:]
	return db.Commit(storetest.BatchOf(contents))
}

// crashedWith returns a folder whose WAL has one commit for each of five rooms, and has then been changed.
func crashedWith(t *testing.T, change func(wal []byte) []byte) string {
	dir := t.TempDir()
	db := openEmpty(t, dir)
	check(t, db.Tidy())
	for id := range uint32(5) {
		check(t, commitRoom(db, id+1))
	}
	dir = copyOf(t, dir)
	check(t, os.WriteFile(filepath.Join(dir, walFile), change([]byte(files(t, dir)[walFile])), 0o600))
	return dir
}

func TestAWALThatWouldLoseCommitsIsRefusedAndLeftUntouched(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"no header":     func(b []byte) []byte { clear(b[:32]); return b },
		"another salt":  func(b []byte) []byte { b[16]++; return b },
		"a flipped bit": func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
		"a hole":        func(b []byte) []byte { clear(b[4096 : 3*4096]); return b },
	} {
		t.Run(name, func(t *testing.T) { expectRefusal(t, crashedWith(t, damage), store.ErrDamaged) })
	}
}

func TestACommitThatACrashToreIsNoDamage(t *testing.T) {
	for name, tear := range map[string]func([]byte) []byte{
		"cut short":       func(b []byte) []byte { return b[:len(b)-100] },
		"its end is lost": func(b []byte) []byte { b[len(b)-1]++; return b },
		"only its end":    func(b []byte) []byte { b[len(b)-5000]++; return b },
	} {
		t.Run(name, func(t *testing.T) {
			_, got := open(t, crashedWith(t, tear))
			storetest.Expect(t, got, manyRooms(4))
		})
	}
}

func TestWhatIsLeftOfAnEarlierWALIsNoDamage(t *testing.T) {
	dir := crashedWith(t, func(wal []byte) []byte { return wal })
	db := openEmpty(t, dir)
	_, err := db.DB().Exec("PRAGMA wal_checkpoint")
	check(t, err)
	check(t, commitRoom(db, 6))
	_, got := open(t, copyOf(t, dir))
	storetest.Expect(t, got, manyRooms(6))
}

func FuzzCheckWAL(f *testing.F) {
	dir := f.TempDir()
	openEmpty(f, dir)
	wal, err := os.ReadFile(filepath.Join(dir, walFile))
	check(f, err)
	f.Add(wal, uint16(5000))
	f.Fuzz(func(t *testing.T, wal []byte, cut uint16) {
		shorter := wal[:min(int(cut), len(wal))]
		if whole, part := store.CheckWAL(wal), store.CheckWAL(shorter); whole == nil && part != nil {
			t.Fatalf("the first %d bytes of a good log are refused: %v", cut, part)
		}
	})
}
