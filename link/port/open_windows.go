package port

import (
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"go.bug.st/serial"
)

// pollTime bounds how long a Read holds up Close.
const pollTime = 20 * time.Millisecond

// A com keeps the library's Close from running beside a Read or a Write, which
// could then use a handle that has been given to something else.
type com struct {
	port   serial.Port
	inUse  sync.RWMutex
	closed atomic.Bool
}

func open(info Info, baud int) (io.ReadWriteCloser, error) {
	port, err := serial.Open(info.Name, &serial.Mode{BaudRate: baud})
	if known, ok := errors.AsType[*serial.PortError](err); ok {
		switch known.Code() {
		case serial.PortBusy:
			return nil, ErrBusy
		case serial.PortNotFound:
			return nil, fs.ErrNotExist
		}
	}
	if err != nil {
		return nil, err
	}
	if err := port.SetReadTimeout(pollTime); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	return &com{port: port}, nil
}

func (c *com) use(transfer func([]byte) (int, error), p []byte) (int, error) {
	c.inUse.RLock()
	defer c.inUse.RUnlock()
	if c.closed.Load() {
		return 0, fs.ErrClosed
	}
	return transfer(p)
}

func (c *com) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		n, err = c.use(c.port.Read, p)
	}
	return n, err
}

func (c *com) Write(p []byte) (int, error) { return c.use(c.port.Write, p) }

func (c *com) Close() error {
	if c.closed.Swap(true) {
		return fs.ErrClosed
	}
	for !c.inUse.TryLock() {
		_ = c.port.ResetOutputBuffer() // aborts a stuck Write; a port that has vanished has none
		time.Sleep(time.Millisecond)
	}
	defer c.inUse.Unlock()
	return c.port.Close()
}

func permissionAdvice(string) string { return "run as a user who may use serial ports" }
