package proto

const (
	typeData  = 0x02
	typeRelay = 0x83
)

// A State is one lossy update of 1 to MaxState bytes. It is a plain value, so
// passing it from connection to connection allocates nothing.
type State struct {
	// Generation is the sender's. It is 0 on a WebSocket, where state cannot
	// overtake the frames that announce a generation.
	Generation uint32
	// Slot is the sender's. The relay ignores what an adapter puts here.
	Slot uint8

	size  uint8
	bytes [MaxState]byte
}

// NewState returns a State that holds a copy of payload, which must not exceed MaxState bytes.
func NewState(slot uint8, generation uint32, payload []byte) State {
	s := State{Slot: slot, Generation: generation, size: uint8(len(payload))}
	copy(s.bytes[:len(payload)], payload)
	return s
}

// Payload returns the game's bytes. They belong to s.
func (s *State) Payload() []byte { return s.bytes[:s.size] }

// Data is DATA: state on its way to the relay.
type Data struct{ State }

// Append implements Frame.
func (f Data) Append(b []byte) []byte { return append(append(b, typeData), f.Payload()...) }

// Relay is RELAY: another player's state.
type Relay struct{ State }

// Append implements Frame.
func (f Relay) Append(b []byte) []byte { return append(append(b, typeRelay, f.Slot), f.Payload()...) }

// ParseData returns the state in b if b is a valid DATA frame. Unlike
// ParseFromAdapter it allocates nothing.
func ParseData(b []byte) (State, bool) {
	if len(b) < 2 || len(b) > 1+MaxState || b[0] != typeData {
		return State{}, false
	}
	return NewState(0, 0, b[1:]), true
}

// ParseRelay is ParseData for a RELAY frame.
func ParseRelay(b []byte) (State, bool) {
	if len(b) < 3 || len(b) > 2+MaxState || b[0] != typeRelay || b[1] >= MaxSeats {
		return State{}, false
	}
	return NewState(b[1], 0, b[2:]), true
}

func (r *reader) state(slot uint8) State {
	payload := r.payload(1, MaxState)
	if r.err != nil {
		return State{}
	}
	return NewState(slot, 0, payload)
}
