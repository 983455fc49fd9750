package bench

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/linkhold/linkhold/proto/tick"
)

const (
	// atOnce is how many players connect or join together.
	atOnce = 32
	// patience bounds any one step of a player, such as connecting.
	patience = 40 * time.Second
)

// A crowd is a Load that is running.
type crowd struct {
	Load
	server  *Server // nil if it is not ours to measure
	epoch   time.Time
	players []Player
	report  Report

	ticking context.Context
	stop    context.CancelFunc
	tickers sync.WaitGroup
	playing atomic.Bool
	// tally is nil outside the measured time.
	tally atomic.Pointer[tally]
}

type tally struct {
	owed    atomic.Int64 // one for each state sent and each of its recipients
	latency histogram    // of each state delivered
}

func newCrowd(l Load, server *Server) *crowd {
	c := &crowd{Load: l, server: server, epoch: time.Now(), players: make([]Player, l.Players)}
	c.report = Report{Players: l.Players, RoomSize: l.RoomSize, TickHz: l.TickHz}
	c.ticking, c.stop = context.WithCancel(context.Background())
	return c
}

// gather connects and seats the players, and weighs the server before and after each step.
func (c *crowd) gather(ctx context.Context, connect func(context.Context) (Player, error)) (err error) {
	c.say("connecting %d players", c.Players)
	c.report.BytesPerConnection, err = c.weigh(c.Players, func() error {
		return c.each(ctx, func(ctx context.Context, i int) error {
			p, err := connect(ctx)
			if err == nil {
				c.players[i] = p
				c.tickers.Go(func() { c.tick(i) })
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	c.say("seating them in %d rooms", c.rooms())
	c.report.BytesPerRoom, err = c.weigh(c.rooms(), func() error {
		return c.each(ctx, func(ctx context.Context, i int) error { return c.players[i].Join(ctx, i/c.RoomSize) })
	})
	return err
}

// weigh returns by how much a step grows the server's memory, for each of count things.
func (c *crowd) weigh(count int, step func() error) (*float64, error) {
	if c.server == nil {
		return nil, step()
	}
	before, err := c.server.ask(question{Kind: askMemory})
	if err != nil {
		return nil, err
	}
	if err := step(); err != nil {
		return nil, err
	}
	after, err := c.server.ask(question{Kind: askMemory})
	return new(float64(after-before) / float64(count)), err
}

// each takes a step for every player, and stops at the first that fails.
func (c *crowd) each(ctx context.Context, step func(ctx context.Context, player int) error) error {
	group, steps := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < c.Players && steps.Err() == nil; i++ {
		group.Go(func() error {
			ctx, cancel := context.WithTimeoutCause(steps, patience, fmt.Errorf("no answer within %v", patience))
			defer cancel()
			if err := step(ctx, i); err != nil {
				return fmt.Errorf("player %d of %d: %w", i+1, c.Players, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// tick is one console's clock. A state is a full fragment that starts with the time of its tick.
func (c *crowd) tick(player int) {
	// The same phases in every run, so that two runs can be compared.
	phase := time.Duration(rand.New(rand.NewPCG(uint64(player), 0)).Int64N(int64(c.period())))
	untilNext := func() time.Duration { return c.period() - (time.Since(c.epoch)+phase)%c.period() }
	timer := time.NewTimer(untilNext())
	defer timer.Stop()
	state, receive := make([]byte, tick.FragmentPayload), c.receive
	for ; ; timer.Reset(untilNext()) {
		select {
		case <-timer.C:
		case <-c.ticking.Done():
			return
		}
		if !c.playing.Load() {
			c.players[player].Tick(nil, receive)
			continue
		}
		if t := c.tally.Load(); t != nil {
			t.owed.Add(int64(c.peersOf(player)))
		}
		binary.BigEndian.PutUint64(state, uint64(time.Since(c.epoch)))
		c.players[player].Tick(state, receive)
	}
}

func (c *crowd) receive(state []byte) {
	if t := c.tally.Load(); t != nil && len(state) == tick.FragmentPayload {
		t.latency.add(time.Since(c.epoch) - time.Duration(binary.BigEndian.Uint64(state)))
	}
}

// play starts the states, which go on until close, and measures them.
func (c *crowd) play(ctx context.Context) error {
	c.say("warming up for %v", c.WarmUp)
	c.playing.Store(true)
	if !sleep(ctx, c.WarmUp) {
		return ctx.Err()
	}
	if c.server == nil {
		return c.measure(ctx)
	}
	before, err := c.server.ask(question{Kind: askStart, Profile: c.Profile})
	if err != nil {
		return err
	}
	if err := c.measure(ctx); err != nil {
		return err
	}
	after, err := c.server.ask(question{Kind: askStop})
	c.report.setRelayCPU(time.Duration(after - before))
	return err
}

func (c *crowd) measure(ctx context.Context) error {
	t, start, cpu := new(tally), time.Now(), cpuTime()
	c.tally.Store(t)
	for left := c.Duration; left > 0; left = c.Duration - time.Since(start) {
		if !sleep(ctx, min(left, time.Second)) {
			return ctx.Err()
		}
		c.say("%v of %v: %d states delivered", time.Since(start).Round(time.Second/10), c.Duration, t.latency.count.Load())
	}
	c.tally.Store(nil)

	r, pairs := &c.report, 0
	for player := range c.Players {
		pairs += c.peersOf(player)
	}
	r.Seconds = time.Since(start).Seconds()
	r.LoadCores = (cpuTime() - cpu).Seconds() / r.Seconds
	r.StatesOwed, r.StatesDelivered, r.StateLatency = t.owed.Load(), t.latency.count.Load(), t.latency.summary()
	r.UpdatesPerPeerHz = float64(r.StatesDelivered) / float64(pairs) / r.Seconds
	return nil
}

func (c *crowd) close() {
	c.stop()
	c.tickers.Wait()
	var closing sync.WaitGroup
	for _, p := range c.players {
		if p != nil {
			closing.Go(p.Close)
		}
	}
	closing.Wait()
}
