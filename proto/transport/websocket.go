package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/linkhold/linkhold/proto"
)

var errText = fmt.Errorf("%w: a frame must be a binary message", proto.Malformed)

// A wsCarrier puts each frame in one binary message. Its calls take no
// deadline, which would cost a timer each: abort closes the socket under them.
type wsCarrier struct {
	ws     *websocket.Conn
	socket *corkedConn
	side   *side

	message []byte // the reader's
	state   []byte // the writer's
}

func newWebSocketConn(ws *websocket.Conn, socket *corkedConn, s *side) *Conn {
	// The library's own limit would close the connection before an ERROR could be sent.
	ws.SetReadLimit(-1)
	return newConn(&wsCarrier{ws: ws, socket: socket, side: s}, s, socket.RemoteAddr())
}

func (w *wsCarrier) read(to *Conn) error {
	for {
		err := w.readMessage(to)
		switch {
		case err == nil:
		case websocket.CloseStatus(err) == websocket.StatusNormalClosure:
			return io.EOF
		default:
			return err
		}
	}
}

func (w *wsCarrier) readMessage(to *Conn) error {
	kind, message, err := w.ws.Reader(context.Background())
	if err != nil {
		return err
	}
	if kind != websocket.MessageBinary {
		return refuse(message, to, errText)
	}
	for w.message = recycle(w.message); len(w.message) <= proto.MaxFrame; {
		w.message = slices.Grow(w.message, 2*proto.MaxState)
		n, err := message.Read(w.message[len(w.message):min(cap(w.message), proto.MaxFrame+1)])
		w.message = w.message[:len(w.message)+n]
		if err == io.EOF {
			to.receive(w.message)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return refuse(message, to, errOversize)
}

func refuse(message io.Reader, to *Conn, why error) error {
	to.invalid(why)
	_, err := io.Copy(io.Discard, message)
	return err
}

func (w *wsCarrier) write(b *batch) error {
	for offset, next := 0, 0; offset < len(b.control) || next < len(b.states); {
		var frame []byte
		if next < len(b.states) && b.places[next] == offset {
			w.state = w.side.appendState(w.state[:0], b.states[next])
			frame, next = w.state, next+1
		} else {
			frame, offset = b.frameAt(offset)
		}
		w.socket.corked.Store(offset < len(b.control) || next < len(b.states))
		if err := w.ws.Write(context.Background(), websocket.MessageBinary, frame); err != nil {
			return err
		}
	}
	return nil
}

func (w *wsCarrier) finish() error { return w.ws.Close(websocket.StatusNormalClosure, "") }

func (w *wsCarrier) abort() {
	w.socket.Close()
	_ = w.ws.CloseNow()
}

// A corkedConn lies between WebSocket and TLS, and joins the messages of a
// batch into one record and one system call.
type corkedConn struct {
	net.Conn
	tcp    net.Conn
	corked atomic.Bool
	held   []byte // guarded by the WebSocket's write lock
}

// Read never returns io.EOF, which the library would take for the end of a half-read message.
func (c *corkedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (c *corkedConn) Write(p []byte) (int, error) {
	c.held = append(c.held, p...)
	if c.corked.Load() {
		return len(p), nil
	}
	_, err := c.Conn.Write(c.held)
	c.held = recycle(c.held)
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close skips TLS's closing alert, which can block and which WebSocket's own close makes needless.
func (c *corkedConn) Close() error { return c.tcp.Close() }
