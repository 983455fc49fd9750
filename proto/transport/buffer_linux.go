package transport

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// inspect calls f with a socket's descriptor, if it has one.
func inspect(socket any, f func(fd int)) {
	system, ok := socket.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := system.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { f(int(fd)) })
	}
}

func receiveBuffer(socket net.PacketConn) (bytes int) {
	inspect(socket, func(fd int) { bytes, _ = unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF) })
	// Linux reports twice what it granted; the rest is for its own bookkeeping.
	return bytes / 2
}

func tcpRoundTrip(socket net.Conn) (estimate time.Duration) {
	inspect(socket, func(fd int) {
		if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			estimate = time.Duration(info.Rtt) * time.Microsecond
		}
	})
	return estimate
}
