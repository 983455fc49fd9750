package arena

import (
	"context"
	"fmt"
	"sync"
	"time"

	firmware "github.com/linkhold/linkhold/firmware-sim"
	"github.com/linkhold/linkhold/firmware-sim/emu"
)

// MaxDelay bounds a console's delay and its jitter.
const MaxDelay = 10 * time.Second

// A Console is one player: a game, its adapter, and what is wrong with them.
// Its methods are safe for concurrent use.
type Console struct {
	Name string
	// Log is the ROM's debug log. Events and States are what the game has received.
	Log, Events, States *Record
	// Just one of GBA and Client is set.
	GBA    *GBA
	Client *Client

	timeline *Record
	adapter  *firmware.Adapter
	game     game
	seed     uint64
	workers  crew

	turn turn // guards the rest, and the calls to game
	seen View
}

// A game is what runs on a console.
type game interface {
	// look fills in all but a View's Faults.
	look() View
	setCable(pulled bool)
	reset() error
	// close switches the adapter off too.
	close()
}

// Faults are what has been done to a console. The zero value is none.
type Faults struct {
	WiFiOff, CablePulled bool
	// Delay is added each way, with up to Jitter more.
	Delay, Jitter time.Duration
	// Loss is the share of packets lost each way.
	Loss float64
}

func (a *Arena) newConsole(name string) (*Console, firmware.Config) {
	cfg := a.cfg.Profile.adapterConfig()
	cfg.Relay, cfg.Name, cfg.Network, cfg.Seed = a.url, name, a.newHost(), a.Seed()
	cfg.Logger = a.cfg.Log.With().Str("console", name).Logger()
	return &Console{
		Name: name, Log: a.clock.newRecord(), Events: a.clock.newRecord(), States: a.clock.newRecord(),
		timeline: a.Timeline, seed: a.Seed(), turn: newTurn(),
	}, cfg
}

func (a *Arena) admit(c *Console) {
	a.consoles = append(a.consoles, c)
	c.workers.start(func(ctx context.Context) {
		for Sleep(ctx, emu.FrameTime) == nil {
			c.Look()
		}
	})
}

func (c *Console) close() {
	c.workers.stop()
	defer c.turn.take()()
	c.game.close()
}

// Note puts something about this console on the timeline.
func (c *Console) Note(kind Kind, format string, args ...any) {
	c.timeline.Add(c.Name, kind, fmt.Sprintf(format, args...))
}

// Look returns the console as it is now. What has changed is on the timeline by then.
func (c *Console) Look() View {
	defer c.turn.take()()
	was := c.seen
	c.seen = c.game.look()
	c.seen.Faults = was.Faults
	c.narrate(was, c.seen)
	return c.seen
}

// ChangeFaults lets change edit the faults, and puts them in force.
func (c *Console) ChangeFaults(change func(*Faults)) {
	defer c.turn.take()()
	was, f := c.seen.Faults, &c.seen.Faults
	change(f)
	c.narrateFaults(was, *f)
	c.adapter.SetFaults(firmware.Faults{
		CutUp: f.WiFiOff, CutDown: f.WiFiOff, Delay: f.Delay, Jitter: f.Jitter, Loss: f.Loss, Seed: c.seed,
	})
	if f.CablePulled != was.CablePulled {
		c.game.setCable(f.CablePulled)
	}
}

// Reset starts the game afresh. The adapter runs on, and the faults stay.
func (c *Console) Reset() error {
	defer c.turn.take()()
	c.Note(KindFault, "console reset")
	return c.game.reset()
}

// RebootAdapter makes the adapter forget its seat. The game runs on.
func (c *Console) RebootAdapter() {
	c.Note(KindFault, "adapter rebooted")
	c.adapter.Reboot()
}

func (c *Console) received(from int, event bool, data []byte) {
	record := c.States
	if event {
		record = c.Events
	}
	record.Add(c.adapter.Roster().Seats[from].Name, KindMessage, string(data))
}

// A crew is goroutines that end together. The zero crew is ready, and so is a stopped one.
type crew struct {
	cancels []context.CancelFunc
	running sync.WaitGroup
}

func (c *crew) start(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancels = append(c.cancels, cancel)
	c.running.Go(func() { work(ctx) })
}

func (c *crew) stop() {
	for _, cancel := range c.cancels {
		cancel()
	}
	c.cancels = nil
	c.running.Wait()
}
