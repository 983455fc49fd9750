package cluster

import (
	"encoding/binary"
	"iter"
)

// A record is one thing sent through a tunnel. A NATS message carries several,
// each a u64 tunnel, u8 kind, u32 number, u16 length and the body.
type record struct {
	tunnel uint64
	kind   recordKind
	// number counts the control records that the sender sent before this one, so any record shows a gap.
	number uint32
	body   []byte
}

type recordKind uint8

// Those before kindState are control records.
const (
	kindOpen  recordKind = iota // the dialler's node id, a space, and its greeting
	kindFrame                   // a frame of the relay protocol
	kindClose                   // a reason
	kindState                   // a datagram of the relay protocol
	kindPing                    // the adapter's round trip in microseconds, from the dialler
)

const recordHeader = 15

func (r record) append(b []byte) []byte {
	b = append(binary.BigEndian.AppendUint64(b, r.tunnel), uint8(r.kind))
	b = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(b, r.number), uint16(len(r.body)))
	return append(b, r.body...)
}

// records yields the whole records in a message. Their bodies are part of b.
func records(b []byte) iter.Seq[record] {
	return func(yield func(record) bool) {
		for len(b) >= recordHeader {
			end := recordHeader + int(binary.BigEndian.Uint16(b[13:]))
			if end > len(b) || !yield(record{binary.BigEndian.Uint64(b), recordKind(b[8]), binary.BigEndian.Uint32(b[9:]), b[recordHeader:end]}) {
				return
			}
			b = b[end:]
		}
	}
}
