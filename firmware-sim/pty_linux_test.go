package firmware

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestPTYLiftsTheClaimOfAKilledConsole(t *testing.T) {
	pty := must(OpenPTY())
	defer pty.Close()
	pty.silence = time.Millisecond
	console := must(unix.Open(pty.Path(), unix.O_RDWR|unix.O_NOCTTY, 0))
	defer unix.Close(console)
	if err := unix.IoctlSetInt(console, unix.TIOCEXCL, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := unix.IoctlGetInt(console, unix.TIOCGEXCL); err != nil {
		t.Skip("this kernel does not show claims:", err)
	}
	go func() { _, _ = pty.Read(make([]byte, 1)) }()
	for start := time.Now(); must(unix.IoctlGetInt(console, unix.TIOCGEXCL)) != 0; time.Sleep(pty.silence) {
		if time.Since(start) > time.Minute {
			t.Fatal("the claim stays")
		}
	}
}
