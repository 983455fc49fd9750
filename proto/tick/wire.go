package tick

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/linkhold/linkhold/proto"
)

// A reader takes little-endian fields from a record. After the first fault it
// returns zeros, so a parser checks once, with finish.
type reader struct {
	record string
	rest   []byte
	err    error
}

func read(record string, b []byte) *reader { return &reader{record: record, rest: b} }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %s: %s", ErrRecord, r.record, fmt.Sprintf(format, args...))
	}
}

func (r *reader) take(n int) []byte {
	if len(r.rest) < n {
		r.fail("it ends early")
		r.rest = nil
		return make([]byte, n)
	}
	field := r.rest[:n]
	r.rest = r.rest[n:]
	return field
}

func (r *reader) u8() uint8             { return r.take(1)[0] }
func (r *reader) u16() uint16           { return binary.LittleEndian.Uint16(r.take(2)) }
func (r *reader) u32() uint32           { return binary.LittleEndian.Uint32(r.take(4)) }
func (r *reader) flag() bool            { return r.u8() != 0 }
func (r *reader) reason() proto.Reason  { return proto.Reason(r.u8()) }
func (r *reader) millis() time.Duration { return proto.FromMillis(r.u32()) }

// within reads a u8 that must be from least to most.
func (r *reader) within(least, most uint8, what string) uint8 {
	v := r.u8()
	if v < least || v > most {
		r.fail("%s is %d, not %d to %d", what, v, least, most)
		return least
	}
	return v
}

func (r *reader) slotOrNone() uint8 {
	if len(r.rest) > 0 && r.rest[0] == proto.NoSlot {
		return r.u8()
	}
	return r.within(0, proto.MaxSeats-1, "the slot")
}

// text reads a NUL-terminated string from a field of size bytes.
func (r *reader) text(size int) string {
	s, _, terminated := bytes.Cut(r.take(size), []byte{0})
	if !terminated {
		r.fail("a string has no NUL")
	}
	return string(s)
}

// payload copies the rest of the record, which must be least to most bytes.
func (r *reader) payload(least, most int) []byte {
	if n := len(r.rest); n < least || n > most {
		r.fail("the payload has %d bytes, not %d to %d", n, least, most)
	}
	return append([]byte(nil), r.take(len(r.rest))...)
}

// skipRest ignores fields that a later version has added to one of Linkhold's records.
func (r *reader) skipRest() { r.rest = nil }

func finish[T any](r *reader, record T) (T, error) {
	if len(r.rest) > 0 {
		r.fail("%d bytes follow it", len(r.rest))
	}
	if r.err != nil {
		var zero T
		return zero, r.err
	}
	return record, nil
}

func appendU16(b []byte, v uint16) []byte { return binary.LittleEndian.AppendUint16(b, v) }
func appendU32(b []byte, v uint32) []byte { return binary.LittleEndian.AppendUint32(b, v) }

// appendField adds s, padded with zeros to size bytes. s must fit.
func appendField[T string | []byte](b []byte, s T, size int) []byte {
	return append(append(b, s...), make([]byte, size-len(s))...)
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}
