package tick

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// DefaultBaud is the serial line's speed unless both ends are told otherwise.
const DefaultBaud = 921600

// MaxSerialFrame bounds a decoded serial frame, in bytes.
const MaxSerialFrame = 1024

const (
	serialHeader = 6 // u16 id, u32 word
	serialHash   = 4
	longestRun   = 254 // the most bytes that one COBS code byte covers
	maxEncoded   = MaxSerialFrame + MaxSerialFrame/longestRun + 1
)

// A SerialFrame is a request or an answer on a serial line.
type SerialFrame struct {
	ID uint16
	// Word is a Command in a request, and WordDone or WordRefused in an answer.
	Word    uint32
	Payload []byte
}

// Append adds the frame to b as it goes on the line: hashed, COBS-encoded, and between two zeros.
func (f SerialFrame) Append(b []byte) []byte {
	plain := make([]byte, 0, serialHeader+len(f.Payload)+serialHash)
	plain = append(appendU32(appendU16(plain, f.ID), f.Word), f.Payload...)
	plain = appendU32(plain, Hash(plain))
	return append(appendCOBS(append(b, 0), plain), 0)
}

func appendCOBS(b, plain []byte) []byte {
	for run := range bytes.SplitSeq(plain, []byte{0}) {
		for ; len(run) >= longestRun; run = run[longestRun:] {
			b = append(append(b, longestRun+1), run[:longestRun]...)
		}
		b = append(append(b, uint8(len(run)+1)), run...)
	}
	return b
}

func decodeCOBS(encoded []byte) (plain []byte, ok bool) {
	plain = make([]byte, 0, len(encoded))
	for len(encoded) > 0 {
		code := int(encoded[0])
		if code > len(encoded) {
			return nil, false
		}
		plain, encoded = append(plain, encoded[1:code]...), encoded[code:]
		if code <= longestRun && len(encoded) > 0 {
			plain = append(plain, 0)
		}
	}
	return plain, true
}

// A Deframer finds the intact frames in a serial stream and skips everything
// else, such as boot logs and modem probes. The zero value is ready.
type Deframer struct {
	encoded []byte
}

// Feed takes the stream's next bytes and yields the frames that they complete.
// Each frame owns its Payload. Stopping early discards the rest of chunk.
func (d *Deframer) Feed(chunk []byte) iter.Seq[SerialFrame] {
	return func(yield func(SerialFrame) bool) {
		for {
			part, rest, ended := bytes.Cut(chunk, []byte{0})
			// One byte past the limit is enough to know that the frame is too long.
			d.encoded = append(d.encoded, part[:min(len(part), maxEncoded+1-len(d.encoded))]...)
			if !ended {
				return
			}
			frame, ok := parseSerialFrame(d.encoded)
			d.encoded, chunk = d.encoded[:0], rest
			if ok && !yield(frame) {
				return
			}
		}
	}
}

func parseSerialFrame(encoded []byte) (SerialFrame, bool) {
	if len(encoded) == 0 || len(encoded) > maxEncoded {
		return SerialFrame{}, false
	}
	plain, ok := decodeCOBS(encoded)
	if !ok || len(plain) < serialHeader+serialHash || len(plain) > MaxSerialFrame {
		return SerialFrame{}, false
	}
	body, hash := plain[:len(plain)-serialHash], plain[len(plain)-serialHash:]
	if Hash(body) != binary.LittleEndian.Uint32(hash) {
		return SerialFrame{}, false
	}
	return SerialFrame{
		ID:      binary.LittleEndian.Uint16(body),
		Word:    binary.LittleEndian.Uint32(body[2:]),
		Payload: body[serialHeader:],
	}, true
}
