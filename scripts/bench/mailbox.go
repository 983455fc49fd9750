package main

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
)

// idSize is that of a sender's number. With a state it makes the 64 bytes of a Linkhold fragment.
const idSize = 4

var lastID atomic.Uint32

// A mailbox does for a peer's client what an adapter does: it keeps each
// sender's latest state until the console ticks.
type mailbox struct {
	id     uint32
	mu     sync.Mutex
	latest map[uint32][]byte
}

func newMailbox() *mailbox { return &mailbox{id: lastID.Add(1), latest: map[uint32][]byte{}} }

func (m *mailbox) frame(state []byte) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, idSize+len(state)), m.id), state...)
}

func (m *mailbox) put(frame []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest[binary.BigEndian.Uint32(frame)] = frame[idSize:]
}

func (m *mailbox) drain(receive func([]byte)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, state := range m.latest {
		receive(state)
	}
	clear(m.latest)
}
