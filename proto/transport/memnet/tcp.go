package memnet

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

const (
	maxBacklog = 4096
	// window is how many unread bytes make a writer wait.
	window = 64 << 10
)

type listener struct {
	net       *Net
	local     *net.TCPAddr
	accepting sync.Cond
	backlog   []*stream
	streams   map[*stream]struct{} // the open ones, accepted or not
	closed    bool
}

func newListener(n *Net, local netip.AddrPort) *listener {
	l := &listener{net: n, local: net.TCPAddrFromAddrPort(local), streams: map[*stream]struct{}{}}
	l.accepting.L = &n.mu
	return l
}

func (l *listener) open() bool { return l != nil && !l.closed }

func (l *listener) connect(from netip.AddrPort) *stream {
	client, server := l.newStream(net.TCPAddrFromAddrPort(from)), l.newStream(l.local)
	client.peer, server.peer = server, client
	l.streams[server] = struct{}{}
	l.backlog = append(l.backlog, server)
	l.accepting.Signal()
	return client
}

func (l *listener) Accept() (net.Conn, error) {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	for !l.closed && len(l.backlog) == 0 {
		l.accepting.Wait()
	}
	if l.closed {
		return nil, net.ErrClosed
	}
	next := l.backlog[0]
	l.backlog[0], l.backlog = nil, l.backlog[1:]
	return next, nil
}

func (l *listener) Addr() net.Addr { return l.local }

func (l *listener) Close() error {
	l.net.mu.Lock()
	defer l.net.mu.Unlock()
	l.close()
	return nil
}

func (l *listener) close() {
	for _, s := range l.backlog {
		s.close(syscall.ECONNRESET)
	}
	l.closed, l.backlog = true, nil
	l.accepting.Broadcast()
}

func (l *listener) kill() {
	l.close()
	for s := range l.streams {
		s.close(syscall.ECONNRESET)
	}
}

// A stream is one end of a TCP connection.
type stream struct {
	listener *listener
	local    *net.TCPAddr
	peer     *stream
	reading  waiter
	writing  waiter
	inbox    bytes.Buffer
	// ending is set once this end is closed, to what the peer reads after the last byte.
	ending error
}

func (l *listener) newStream(local *net.TCPAddr) *stream {
	s := &stream{listener: l, local: local}
	s.reading.L, s.writing.L = &l.net.mu, &l.net.mu
	return s
}

func (s *stream) ended() bool { return s.ending != nil || s.peer.ending != nil }

func (s *stream) Read(p []byte) (int, error) {
	s.reading.L.Lock()
	defer s.reading.L.Unlock()
	err := s.reading.await(func() bool { return s.ended() || s.inbox.Len() > 0 })
	switch {
	case s.ending != nil:
		return 0, net.ErrClosed
	case err != nil:
		return 0, err
	case s.inbox.Len() == 0:
		return 0, s.peer.ending
	}
	s.peer.writing.Broadcast()
	return s.inbox.Read(p)
}

func (s *stream) Write(p []byte) (int, error) {
	s.writing.L.Lock()
	defer s.writing.L.Unlock()
	err := s.writing.await(func() bool { return s.ended() || s.peer.inbox.Len() < window })
	switch {
	case s.ending != nil:
		return 0, net.ErrClosed
	case err != nil:
		return 0, err
	case s.peer.ending != nil:
		return 0, syscall.EPIPE
	}
	s.peer.reading.Broadcast()
	return s.peer.inbox.Write(p)
}

func (s *stream) Close() error {
	s.reading.L.Lock()
	defer s.reading.L.Unlock()
	s.close(io.EOF)
	return nil
}

func (s *stream) close(ending error) {
	if s.ending != nil {
		return
	}
	s.ending, s.inbox = ending, bytes.Buffer{}
	delete(s.listener.streams, s)
	for _, w := range []*waiter{&s.reading, &s.writing, &s.peer.reading, &s.peer.writing} {
		w.Broadcast()
	}
}

func (s *stream) LocalAddr() net.Addr                { return s.local }
func (s *stream) RemoteAddr() net.Addr               { return s.peer.local }
func (s *stream) SetReadDeadline(t time.Time) error  { return s.reading.setDeadline(t) }
func (s *stream) SetWriteDeadline(t time.Time) error { return s.writing.setDeadline(t) }

func (s *stream) SetDeadline(t time.Time) error {
	return errors.Join(s.SetReadDeadline(t), s.SetWriteDeadline(t))
}
