package transport

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// A directTCP reads and writes without telling Go's scheduler, as it may: its
// socket never blocks. In a process that is mostly asleep, the usual way wakes
// the scheduler's monitor thread for nearly every packet.
type directTCP struct {
	net.Conn
	socket        syscall.RawConn
	reads, writes transfer
}

// A transfer is one direction's call that is under way.
type transfer struct {
	trap   uintptr
	buffer []byte
	done   int
	errno  syscall.Errno
	// attempt is try, bound once so that no call allocates.
	attempt func(fd uintptr) bool
}

// direct returns a connection for one reader and one writer at a time.
func direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	socket, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	d := &directTCP{Conn: conn, socket: socket}
	d.reads = transfer{trap: syscall.SYS_READ, attempt: d.reads.try}
	d.writes = transfer{trap: syscall.SYS_WRITE, attempt: d.writes.try}
	return d
}

func (d *directTCP) Read(b []byte) (int, error) {
	n, err := d.reads.run(d.socket.Read, "read", b)
	if n == 0 && len(b) > 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (d *directTCP) Write(b []byte) (written int, err error) {
	for n := 0; written < len(b) && err == nil; written += n {
		n, err = d.writes.run(d.socket.Write, "write", b[written:])
	}
	return written, err
}

func (t *transfer) run(whenReady func(func(uintptr) bool) error, name string, b []byte) (int, error) {
	t.buffer = b
	err := whenReady(t.attempt)
	t.buffer = nil
	switch {
	case err != nil:
		return 0, err
	case t.errno != 0:
		return 0, os.NewSyscallError(name, t.errno)
	}
	return t.done, nil
}

// try reports false if the socket is not ready.
func (t *transfer) try(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.buffer))), uintptr(len(t.buffer)))
		if t.done, t.errno = int(n), errno; errno != syscall.EINTR {
			return errno != syscall.EAGAIN
		}
	}
}
