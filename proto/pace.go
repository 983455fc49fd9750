package proto

import "time"

const (
	typePace  = 0x14
	typeClock = 0x96
)

// The periods that a Pace may ask for, besides 0.
const (
	MinPace = 10 * time.Millisecond
	MaxPace = 2 * time.Second
)

// An Instant is a reading of a connection's clock at the relay, in microseconds. It wraps around.
type Instant uint32

// Add returns the Instant d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Microseconds()) }

// Sub returns the time from j to i, which must be within half an hour of each other.
func (i Instant) Sub(j Instant) time.Duration { return time.Duration(int32(i-j)) * time.Microsecond }

// Pace is PACE: it asks for state to be kept back, and sent at At and every
// Period before and after. A Period of 0 asks for state at once.
type Pace struct {
	Period time.Duration
	At     Instant
}

// Append implements Frame.
func (f Pace) Append(b []byte) []byte {
	return appendU32(appendU32(append(b, typePace), uint32(f.Period.Microseconds())), uint32(f.At))
}

func (r *reader) pace() Pace {
	f := Pace{Period: time.Duration(r.u32()) * time.Microsecond, At: Instant(r.u32())}
	if f.Period != 0 && (f.Period < MinPace || f.Period > MaxPace) {
		r.fail(Malformed, "the period is %v, not 0 or %v to %v", f.Period, MinPace, MaxPace)
	}
	return f
}

// Clock is CLOCK, the answer to a Pace.
type Clock struct{ Now Instant }

// Append implements Frame.
func (f Clock) Append(b []byte) []byte { return appendU32(append(b, typeClock), uint32(f.Now)) }
