package store_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/relay/internal/store/storetest"
)

// alone runs the test again in a process of its own, and reports whether this is that one.
// In any other, a limit on files would also hit the log that "go test" keeps.
func alone(t *testing.T) bool {
	const marker = "STORE_TEST_ALONE"
	if os.Getenv(marker) != "" {
		return true
	}
	self, err := os.Executable()
	check(t, err)
	t.Setenv(marker, "1")
	if out, err := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// withSpaceFor runs work while no file of this process can grow past size bytes, as on a full disk.
func withSpaceFor(t *testing.T, size uint64, work func()) {
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	work()
}

func TestAStoreOnAFullDiskIsNotCalledDamaged(t *testing.T) {
	if !alone(t) {
		return
	}
	dir := filled(t, true, "")
	var err error
	withSpaceFor(t, 30<<10, func() { _, _, err = store.Open(dir) })
	if err == nil || errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), "space") {
		t.Fatalf("got %v", err)
	}
	_, got := open(t, dir)
	storetest.Expect(t, got, storetest.Sample())
}

func TestAWALThatFillsTheDiskIsUsedAgain(t *testing.T) {
	if !alone(t) {
		return
	}
	const rooms = 40
	dir := t.TempDir()
	db, failures := openEmpty(t, dir), 0
	withSpaceFor(t, 256<<10, func() {
		for id := range uint32(rooms) {
			if commitRoom(db, id+1) != nil {
				failures++
				check(t, commitRoom(db, id+1))
			}
		}
	})
	if failures == 0 {
		t.Fatal("the disk never filled")
	}
	_, got := open(t, copyOf(t, dir))
	storetest.Expect(t, got, manyRooms(rooms))
}
