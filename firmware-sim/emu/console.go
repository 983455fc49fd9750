// Package emu runs GBA ROMs on libmgba, each with an adapter on its link port.
//
// The emulator needs cgo and the build tag mgba. The rest of the package, and
// whatever imports it, builds without.
package emu

import (
	"context"
	"errors"
	"fmt"
	"image"
	"time"

	"github.com/linkhold/linkhold/firmware-sim/spi"
)

// ErrNoEmulator is what New returns in a binary that was built without libmgba.
var ErrNoEmulator = errors.New("this build has no emulator: install libmgba 0.10 (on Debian and Ubuntu, `apt install libmgba-dev gcc`), " +
	"then run `go install -tags mgba ./cmd/linkhold` in Linkhold's source")

// The screen's size in pixels.
const (
	Width  = 240
	Height = 160
)

const (
	// maxLines bounds what one frame may add to the debug log.
	maxLines = 100
	// maxLag is how far behind a console may fall and still hurry to catch up.
	maxLag = 10 * FrameTime
)

// Config describes a console. ROM and Adapter are required.
type Config struct {
	ROM     *ROM
	Adapter spi.Adapter
	// Stall is passed to spi.New: usually spi.DefaultStall, or 0 for none.
	Stall time.Duration

	// Log gets each line that the ROM writes to mGBA's debug log. It is the
	// ROM's text, and may hold anything. Notice gets each new Status.Notice.
	// Both are called between frames, and may call the console's methods.
	Log    func(line string)
	Notice func(error)
}

// Status is a console at one moment. Its counts run on through a reset.
type Status struct {
	Frames                 int
	GoodTicks, FailedTicks int
	CablePulled            bool
	// Notice is what seems wrong with the ROM just now: nil, or an error that
	// wraps ErrNoProbe, ErrHung or ErrCrashed.
	Notice error
}

// A Console is one emulated GBA. Its methods are safe for concurrent use, and
// take effect between two frames. After Close they do nothing.
type Console struct {
	config Config

	// turn guards the rest. It is no mutex, because a frame can wait for the adapter.
	turn    chan struct{}
	machine machine // nil once closed
	cable   cable
	watch   watch
	frames  int
}

// New returns a console that is switched on and has not run yet. The caller must Close it.
func New(config Config) (*Console, error) {
	if config.ROM == nil || config.Adapter == nil {
		return nil, errors.New("a console needs a ROM and an adapter")
	}
	m, err := newMachine(config.ROM)
	if err != nil {
		return nil, err
	}
	return &Console{
		config: config, turn: make(chan struct{}, 1), machine: m,
		cable: cable{port: spi.New(config.Adapter, config.Stall)},
	}, nil
}

// Close frees the emulator. The adapter is the caller's.
func (c *Console) Close() {
	c.with(func(m machine) {
		m.free()
		c.machine = nil
	})
}

// with runs f between two frames, and reports whether the console is open.
func (c *Console) with(f func(machine)) bool {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.machine == nil {
		return false
	}
	f(c.machine)
	return true
}

// Run emulates a frame every FrameTime until ctx ends or the console is closed.
// Under testing/synctest, that is as fast as the host can.
func (c *Console) Run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for due := time.Now(); ctx.Err() == nil && c.step(); {
		if due = due.Add(FrameTime); time.Since(due) > maxLag {
			due = time.Now()
		}
		timer.Reset(time.Until(due))
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// step emulates one frame, and reports whether the console is open.
func (c *Console) step() bool {
	var lines []string
	var notice error
	open := c.with(func(m machine) {
		var crash error
		lines, crash = c.frame(m)
		c.frames++
		c.cable.port.Advance(elapsed(m))
		notice = c.watch.look(m, c.cable.takeActivity(), crash)
	})
	if c.config.Log != nil {
		for _, line := range lines {
			c.config.Log(line)
		}
	}
	if notice != nil && c.config.Notice != nil {
		c.config.Notice(notice)
	}
	return open
}

func (c *Console) frame(m machine) (lines []string, crash error) {
	for count := 0; ; {
		switch m.run() {
		case stopTransfer:
			c.cable.transfer(m)
		case stopLog:
			if count++; count <= maxLines {
				lines = append(lines, m.text())
			}
		case stopCrash:
			return lines, fmt.Errorf("%w: %s", ErrCrashed, m.text())
		case stopFrame:
			if count > maxLines {
				lines = append(lines, fmt.Sprintf("(%d more lines in this frame are left out)", count-maxLines))
			}
			return lines, nil
		}
	}
}

// Status returns the console's counts and notice.
func (c *Console) Status() (s Status) {
	c.with(func(machine) {
		counts := c.cable.port.Counts()
		s = Status{
			Frames: c.frames, GoodTicks: counts.GoodTicks, FailedTicks: counts.FailedTicks + c.cable.unheardTicks,
			CablePulled: c.cable.pulled, Notice: c.watch.notice,
		}
	})
	return s
}

// SetKeys holds down keys and lets go of all others.
func (c *Console) SetKeys(keys Keys) { c.with(func(m machine) { m.setKeys(keys) }) }

// Reset restarts the ROM. The adapter runs on, as it does when a real console is switched off and on.
func (c *Console) Reset() {
	c.with(func(m machine) {
		m.reset()
		c.watch = watch{}
	})
}

// PullCable takes the adapter off the link port, and leaves it running.
func (c *Console) PullCable() { c.with(func(machine) { c.cable.pulled = true }) }

// PlugCable undoes PullCable.
func (c *Console) PlugCable() {
	c.with(func(m machine) {
		c.cable.pulled = false
		m.offerAgain()
	})
}

// Screen returns a copy of the last frame.
func (c *Console) Screen() *image.RGBA {
	screen := image.NewRGBA(image.Rect(0, 0, Width, Height))
	c.with(func(m machine) { copy(screen.Pix, m.pixels()) })
	for alpha := 3; alpha < len(screen.Pix); alpha += 4 {
		screen.Pix[alpha] = 0xFF
	}
	return screen
}

// Read returns size bytes of the console's memory. Numbers in it are little-endian.
func (c *Console) Read(address uint32, size int) []byte {
	data := make([]byte, size)
	c.with(func(m machine) {
		for i := range data {
			data[i] = m.read(address + uint32(i))
		}
	})
	return data
}

// Write stores data in the console's RAM.
func (c *Console) Write(address uint32, data []byte) {
	c.with(func(m machine) {
		for i, b := range data {
			m.write(address+uint32(i), b)
		}
	})
}
