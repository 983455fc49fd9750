// Package pace works out when a relay must send state for it to reach the
// adapter just before the console ticks. It has no clock and does no I/O.
package pace

import (
	"slices"
	"time"

	"github.com/linkhold/linkhold/proto"
)

const (
	// margin is for what no sample shows, chiefly the lateness of the relay's timer.
	margin = 2 * time.Millisecond
	// budget is the most that pacing may add to the mean latency. Ticks or a
	// network that are too uneven for it get their state at once.
	budget = 8 * time.Millisecond

	leastTicks, keptTicks   = 16, 64
	leastDelays, keptDelays = 8, 16
)

// Plan returns what to ask the relay for now.
func Plan(ticks *Ticks, delays *Delays) proto.Pace {
	if !ticks.Known() || !delays.Known() {
		return proto.Pace{}
	}
	period, early, tickSlack := ticks.fit()
	sendAt, delaySlack := delays.sendTime(early.Add(-margin))
	if period < proto.MinPace || period > proto.MaxPace || tickSlack+delaySlack+margin > min(budget, period/2) {
		return proto.Pace{}
	}
	return proto.Pace{Period: period, At: sendAt}
}

// Ticks are the times of a console's latest ticks.
type Ticks struct{ times []time.Time }

// Add records a tick.
func (t *Ticks) Add(at time.Time) { t.times = keep(t.times, at, keptTicks) }

// Known reports whether there have been enough to go by.
func (t *Ticks) Known() bool { return len(t.times) >= leastTicks }

// fit lays an even beat over the ticks. early is a beat that nearly all of them
// come after, and slack how long after on average. Medians keep one late tick from counting.
func (t *Ticks) fit() (period time.Duration, early time.Time, slack time.Duration) {
	times, last := t.times, len(t.times)-1
	rough := quantile(each(last, func(i int) time.Duration { return times[i+1].Sub(times[i]) }), 0.5)
	if rough < proto.MinPace/2 {
		return rough, times[last], 0
	}
	// beats counts back from the last tick, and allows for missed ones.
	beats := make([]int, len(times))
	for i := last; i > 0; i-- {
		beats[i-1] = beats[i] + int((times[i].Sub(times[i-1])+rough/2)/rough)
	}
	half := len(times) / 2
	period = quantile(each(half, func(i int) time.Duration {
		return times[i+half].Sub(times[i]) / time.Duration(max(beats[i]-beats[i+half], 1))
	}), 0.5)
	offsets := each(len(times), func(i int) time.Duration { return times[i].Sub(times[last]) + time.Duration(beats[i])*period })
	earliest := quantile(offsets, 0.1)
	return period, times[last].Add(earliest), meanDistance(offsets, earliest)
}

// Delays are the latest readings of the relay's clock, each with the time that it
// arrived. The two clocks need not agree, nor the two directions take equally long.
type Delays struct{ readings []reading }

type reading struct {
	sent    proto.Instant
	arrived time.Time
}

// Add records a reading.
func (d *Delays) Add(sent proto.Instant, arrived time.Time) {
	// Clocks drift apart, and the relay's wraps around.
	const tooOld = time.Minute
	d.readings = slices.DeleteFunc(d.readings, func(r reading) bool { return arrived.Sub(r.arrived) > tooOld })
	d.readings = keep(d.readings, reading{sent, arrived}, keptDelays)
}

// Known reports whether there have been enough to go by.
func (d *Delays) Known() bool { return len(d.readings) >= leastDelays }

// sendTime returns when nearly every packet must leave to arrive by a deadline,
// and how much sooner than that it arrives on average.
func (d *Delays) sendTime(deadline time.Time) (at proto.Instant, slack time.Duration) {
	newest := d.readings[len(d.readings)-1]
	slower := each(len(d.readings), func(i int) time.Duration {
		return d.readings[i].arrived.Sub(newest.arrived) - d.readings[i].sent.Sub(newest.sent)
	})
	slow := quantile(slower, 0.9)
	return newest.sent.Add(deadline.Sub(newest.arrived) - slow), meanDistance(slower, slow)
}

func keep[T any](latest []T, next T, most int) []T {
	if len(latest) == most {
		latest = slices.Delete(latest, 0, 1)
	}
	return append(latest, next)
}

func each(n int, sample func(i int) time.Duration) []time.Duration {
	samples := make([]time.Duration, n)
	for i := range samples {
		samples[i] = sample(i)
	}
	return samples
}

// quantile sorts samples.
func quantile(samples []time.Duration, q float64) time.Duration {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)-1))]
}

func meanDistance(samples []time.Duration, from time.Duration) time.Duration {
	var sum time.Duration
	for _, s := range samples {
		sum += (s - from).Abs()
	}
	return sum / time.Duration(len(samples))
}
