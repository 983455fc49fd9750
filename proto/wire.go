package proto

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

// NoDeadline stands for a time left that is not running out.
const NoDeadline time.Duration = -1

// A reader takes big-endian fields from a frame's body. After the first fault
// it returns zeros, so a parser checks once, with finish.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(reason Reason, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %s", reason, fmt.Sprintf(format, args...))
	}
}

func (r *reader) take(n int) []byte {
	if len(r.rest) < n {
		r.fail(Malformed, "the frame ends early")
		r.rest = nil
		return make([]byte, n)
	}
	field := r.rest[:n]
	r.rest = r.rest[n:]
	return field
}

func (r *reader) u8() uint8     { return r.take(1)[0] }
func (r *reader) u16() uint16   { return binary.BigEndian.Uint16(r.take(2)) }
func (r *reader) u32() uint32   { return binary.BigEndian.Uint32(r.take(4)) }
func (r *reader) str8() string  { return string(r.take(int(r.u8()))) }
func (r *reader) str16() string { return string(r.take(int(r.u16()))) }

// upTo reads a u8 that may not exceed limit.
func (r *reader) upTo(limit uint8, what string) uint8 {
	v := r.u8()
	if v > limit {
		r.fail(Malformed, "%s is %d, above %d", what, v, limit)
	}
	return v
}

func (r *reader) flag(what string) bool { return r.upTo(1, what) == 1 }
func (r *reader) slot() uint8           { return r.upTo(MaxSeats-1, "the slot") }

func (r *reader) slotOrNone() uint8 {
	if len(r.rest) > 0 && r.rest[0] == NoSlot {
		return r.u8()
	}
	return r.slot()
}

// text reads a str8 of at most limit bytes.
func (r *reader) text(limit int, what string) string {
	s := r.str8()
	if len(s) > limit {
		r.fail(Malformed, "%s has %d bytes, above %d", what, len(s), limit)
	}
	return s
}

// payload takes the rest of the frame, which must be least to most bytes.
func (r *reader) payload(least, most int) []byte {
	switch n := len(r.rest); {
	case n < least:
		r.fail(Malformed, "the payload is empty")
	case n > most:
		r.fail(TooBig, "the payload has %d bytes, above %d", n, most)
	}
	return r.take(len(r.rest))
}

// keptPayload is payload, in memory of its own.
func (r *reader) keptPayload(least, most int) []byte {
	if p := r.payload(least, most); len(p) > 0 {
		return bytes.Clone(p)
	}
	return nil
}

func (r *reader) millis() time.Duration { return FromMillis(r.u32()) }

func (r *reader) finish(f Frame) (Frame, error) {
	if len(r.rest) > 0 {
		r.fail(Malformed, "%d bytes follow the frame", len(r.rest))
	}
	if r.err != nil {
		return nil, r.err
	}
	return f, nil
}

// Millis returns d as both protocols carry a duration: whole milliseconds,
// rounded up, and all ones for NoDeadline.
func Millis(d time.Duration) uint32 {
	if d < 0 {
		return math.MaxUint32
	}
	const longest = (math.MaxUint32 - 1) * time.Millisecond
	return uint32((min(d, longest) + time.Millisecond - 1) / time.Millisecond)
}

// FromMillis is the inverse of Millis.
func FromMillis(ms uint32) time.Duration {
	if ms == math.MaxUint32 {
		return NoDeadline
	}
	return time.Duration(ms) * time.Millisecond
}

func appendU16(b []byte, v uint16) []byte  { return binary.BigEndian.AppendUint16(b, v) }
func appendU32(b []byte, v uint32) []byte  { return binary.BigEndian.AppendUint32(b, v) }
func appendStr8(b []byte, s string) []byte { return append(append(b, uint8(len(s))), s...) }

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}
