//go:build !linux

package transport

import (
	"net"
	"time"
)

func receiveBuffer(net.PacketConn) int { return 0 }

func tcpRoundTrip(net.Conn) time.Duration { return 0 }
