package transport

import (
	"net"
	"syscall"
)

func receiveBuffer(socket net.PacketConn) (bytes int) {
	system, ok := socket.(syscall.Conn)
	if !ok {
		return 0
	}
	raw, err := system.SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) {
		bytes, _ = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF)
	})
	// Linux reports twice what it granted; the rest is for its own bookkeeping.
	return bytes / 2
}
