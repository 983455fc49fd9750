package pace

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/linkhold/linkhold/proto"
)

const (
	ms = time.Millisecond
	// gbaPeriod is three frames of a GBA.
	gbaPeriod = 50228 * time.Microsecond
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// A path is a console, and the way to it from a relay.
type path struct {
	period, delay time.Duration
	// late gives the lateness of each tick, and slow that of each packet. A negative lateness skips the tick.
	late, slow func(n int) time.Duration
	// clock is the relay's at start.
	clock proto.Instant
}

func never(int) time.Duration { return 0 }

func upTo(most time.Duration) func(int) time.Duration {
	random := rand.New(rand.NewPCG(1, 1))
	return func(int) time.Duration { return time.Duration(random.Int64N(int64(most))) }
}

func every(nth int, d time.Duration) func(int) time.Duration {
	return func(n int) time.Duration {
		if n%nth == nth-1 {
			return d
		}
		return 0
	}
}

const played = 200 // ticks

func (p path) plan() proto.Pace {
	var ticks Ticks
	var delays Delays
	for n := range played {
		beat := time.Duration(n) * p.period
		if late := p.late(n); late >= 0 {
			ticks.Add(start.Add(beat + late))
		}
		// An adapter reads the clock at least once a second, if it ticks that often.
		if n%10 == 0 || p.period >= time.Second {
			delays.Add(p.clock.Add(beat), start.Add(beat+p.delay+p.slow(n/10)))
		}
	}
	return Plan(&ticks, &delays)
}

// lead returns by how much the quickest packet is ahead of the tick a second from now.
func (p path) lead(plan proto.Pace) time.Duration {
	tick := (played + 20) * p.period
	arrival := plan.At.Sub(p.clock) + p.delay
	return (tick - arrival) % plan.Period
}

func TestStateArrivesJustBeforeTheTick(t *testing.T) {
	for name, c := range map[string]struct {
		path
		least, most time.Duration
	}{
		"an even path":         {path{period: 50 * ms, delay: 30 * ms, late: never, slow: never}, margin, margin},
		"a GBA, far away":      {path{period: gbaPeriod, delay: 170 * ms, late: never, slow: never}, margin, margin},
		"a clock that wraps":   {path{period: 50 * ms, late: never, slow: never, clock: 1<<32 - 7_000_000}, margin, margin},
		"missed ticks":         {path{period: 50 * ms, late: every(7, -1), slow: never}, margin, margin},
		"a few late ticks":     {path{period: 50 * ms, late: every(20, 20*ms), slow: never}, margin, margin},
		"one slow packet":      {path{period: 50 * ms, late: never, slow: every(12, 40*ms)}, margin, margin},
		"ticks that wobble":    {path{period: 50 * ms, late: upTo(ms), slow: never}, ms, 3 * ms},
		"packets that wobble":  {path{period: 50 * ms, delay: 28 * ms, late: never, slow: upTo(4 * ms)}, 4 * ms, 6 * ms},
		"one tick each second": {path{period: time.Second, late: never, slow: never}, margin, margin},
	} {
		if plan := c.plan(); plan.Period == 0 {
			t.Errorf("%s: state is asked for at once", name)
		} else if lead := c.lead(plan); lead < c.least || lead > c.most {
			t.Errorf("%s: state is %v ahead, not %v to %v", name, lead, c.least, c.most)
		}
	}
}

func TestStateIsAskedForAtOnceWhenWaitingWouldCostTooMuch(t *testing.T) {
	shifted := func(n int) time.Duration { return time.Duration(n/(played-32)) * 20 * ms }
	for name, p := range map[string]path{
		"uneven ticks":       {period: 50 * ms, late: upTo(30 * ms), slow: never},
		"an uneven network":  {period: 50 * ms, late: never, slow: upTo(40 * ms)},
		"ticks in bursts":    {period: 50 * ms, late: func(n int) time.Duration { return time.Duration(3-n%4) * 50 * ms }, slow: never},
		"a beat that shifts": {period: 50 * ms, late: shifted, slow: never},
		"ticks too close":    {period: 8 * ms, late: never, slow: never},
		"ticks all at once":  {late: never, slow: never},
		"ticks too far":      {period: 3 * time.Second, late: never, slow: never},
	} {
		if plan := p.plan(); plan != (proto.Pace{}) {
			t.Errorf("%s: the plan is %+v", name, plan)
		}
	}
	if plan := Plan(new(Ticks), new(Delays)); plan != (proto.Pace{}) {
		t.Errorf("with nothing to go by, the plan is %+v", plan)
	}
}
