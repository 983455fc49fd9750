package bench

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// repeat has each console take a step at random times, rate times a second on
// average. What it returns stops that, and waits for the steps under way.
func (r *run) repeat(ctx context.Context, consoles []*console, rate float64, step func(*console, context.Context) error) (stop func()) {
	if rate == 0 {
		return func() {}
	}
	going, cancel := context.WithCancel(ctx)
	var steps sync.WaitGroup
	for _, c := range consoles {
		random := rand.New(rand.NewPCG(r.seeds.Add(1), 0))
		steps.Go(func() {
			for due := time.Now(); ; {
				due = due.Add(time.Duration(min(random.ExpFloat64()/rate*float64(time.Second), float64(3*maxDuration))))
				if !sleep(going, time.Until(due)) || going.Err() != nil || !c.take(ctx, step) {
					return
				}
			}
		})
	}
	return func() {
		cancel()
		steps.Wait()
	}
}

// take takes one step when it is its turn, and reports whether the console can go on.
func (c *console) take(ctx context.Context, step func(*console, context.Context) error) bool {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.stay == nil {
		return false // a rejoin has failed
	}
	ctx, cancel := withPatience(ctx)
	defer cancel()
	err := step(c, ctx)
	if err != nil {
		c.run.ledger.history.Fault("a player could not go on: %v", err)
	}
	return err == nil
}
