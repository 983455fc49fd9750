package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The parts of SQLite's write-ahead log: a header, and frames of a header and a page each.
const (
	walMagic       = 0x377F0682 // plus 1 if the sums read words as big-endian
	walHeader      = 32
	walFrameHeader = 24
)

// checkWAL refuses a log that SQLite would cut short in silence. SQLite takes
// any bad frame for the write that a crash tore, and drops all that follows;
// rooms would go back in time, and players resume with events missing.
func checkWAL(wal []byte) error {
	if len(wal) <= walHeader {
		return nil
	}
	magic, pageSize := binary.BigEndian.Uint32(wal), binary.BigEndian.Uint32(wal[8:])
	sum := walSum{bigEndian: magic&1 == 1}
	if sum.add(wal[:24]); magic&^1 != walMagic || pageSize%8 != 0 || pageSize > 1<<16 || !sum.is(wal[24:]) {
		return errors.New("its -wal file has a bad header")
	}
	// Frames with another salt are left from before the log last started over.
	salt, frameSize := wal[16:24], walFrameHeader+int(pageSize)
	intact, dropped := true, 0
	for frame := range slices.Chunk(wal[walHeader:], frameSize) {
		if len(frame) < frameSize {
			break
		}
		current := bytes.Equal(frame[8:16], salt)
		sum.add(frame[:8])
		sum.add(frame[walFrameHeader:])
		intact = intact && current && sum.is(frame[16:])
		if commits := binary.BigEndian.Uint32(frame[4:]) != 0; commits && current && !intact {
			dropped++
		}
	}
	// A commit starts only once the one before it is synced, so a crash tears at most one.
	if dropped > 1 {
		return fmt.Errorf("its -wal file has %d commits that cannot be read", dropped)
	}
	return nil
}

// A walSum is the checksum that runs through a log.
type walSum struct {
	bigEndian bool
	a, b      uint32
}

func (s *walSum) add(data []byte) {
	var order binary.ByteOrder = binary.LittleEndian
	if s.bigEndian {
		order = binary.BigEndian
	}
	for pair := range slices.Chunk(data, 8) {
		s.a += order.Uint32(pair) + s.b
		s.b += order.Uint32(pair[4:]) + s.a
	}
}

func (s *walSum) is(stored []byte) bool {
	return s.a == binary.BigEndian.Uint32(stored) && s.b == binary.BigEndian.Uint32(stored[4:])
}
