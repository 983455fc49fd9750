//go:build unix

package firmware

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

func openPTY() (master, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if errors.Is(err, pty.ErrUnsupported) {
		return nil, nil, errors.ErrUnsupported
	}
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	if _, err = term.MakeRaw(int(slave.Fd())); err == nil {
		master, err = pollable(blocking)
	}
	if err != nil {
		slave.Close()
		return nil, nil, err
	}
	return master, slave, nil
}

// pollable returns a copy of file whose reads and writes obey deadlines and Close.
func pollable(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

func releaseClaim(slave *os.File) {
	if raw, err := slave.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.IoctlSetInt(int(fd), unix.TIOCNXCL, 0) })
	}
}
