package firmware

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// A PTY is a serial port made of a pseudo-terminal. Consoles open its Path,
// one after another, and ServeSerial serves its other end.
type PTY struct {
	master *os.File
	// slave stays open, or the master would fail each time a console goes.
	slave   *os.File
	silence time.Duration
}

// OpenPTY makes a new PTY. On a system without any, the error wraps errors.ErrUnsupported.
func OpenPTY() (*PTY, error) {
	master, slave, err := openPTY()
	if err != nil {
		return nil, fmt.Errorf("cannot make a pseudo-terminal: %w", err)
	}
	return &PTY{master, slave, portSilence}, nil
}

// Path returns the name under which a console opens the port.
func (p *PTY) Path() string { return p.slave.Name() }

// Read returns what a console has written. While it waits, it lifts the
// exclusive claim of a console that was killed, which would never end otherwise.
func (p *PTY) Read(b []byte) (int, error) {
	for {
		if err := p.master.SetReadDeadline(time.Now().Add(p.silence)); err != nil {
			return 0, err
		}
		if n, err := p.master.Read(b); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		releaseClaim(p.slave)
	}
}

// Write sends b to the console.
func (p *PTY) Write(b []byte) (int, error) { return p.master.Write(b) }

// Close removes the port, as unplugging it would, and makes Read and Write return.
func (p *PTY) Close() error { return errors.Join(p.master.Close(), p.slave.Close()) }
