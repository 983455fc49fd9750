package tick

import (
	"encoding/binary"
	"slices"

	"github.com/linkhold/linkhold/proto"
)

// Sizes of state, in bytes unless they count something.
const (
	FragmentPayload = 60
	MaxFragments    = 8
	MaxMessage      = MaxFragments * FragmentPayload

	fragmentHeader = 4
)

// A Fragment is one piece of a state message, as it travels on both protocols.
// The zero Fragment is empty.
type Fragment [fragmentHeader + FragmentPayload]byte

// Seq returns the number of the fragment's message, or 0 if it is empty.
func (f *Fragment) Seq() uint16 { return binary.LittleEndian.Uint16(f[:]) }

// Index returns the fragment's place in its message, from 0.
func (f *Fragment) Index() int { return int(f[2] >> 4) }

// Count returns how many fragments the message has.
func (f *Fragment) Count() int { return int(f[2] & 0x0F) }

// Last reports whether the fragment ends its message.
func (f *Fragment) Last() bool { return f.Index() == f.Count()-1 }

// Valid reports whether the fragment is neither empty nor against the rules.
func (f *Fragment) Valid() bool {
	size := int(f[3])
	return f.Seq() != 0 && f.Count() <= MaxFragments && f.Index() < f.Count() &&
		(size == FragmentPayload || f.Last() && size >= 1 && size < FragmentPayload)
}

// Payload returns the game's bytes of a valid fragment.
func (f *Fragment) Payload() []byte { return f[fragmentHeader:][:f[3]] }

// NextSeq returns the message number that follows seq, which is never 0.
func NextSeq(seq uint16) uint16 { return max(seq+1, 1) }

// Split cuts a message of 1 to MaxMessage bytes into its fragments.
func Split(seq uint16, message []byte) []Fragment {
	fragments := make([]Fragment, (len(message)+FragmentPayload-1)/FragmentPayload)
	for i := range fragments {
		f := &fragments[i]
		binary.LittleEndian.PutUint16(f[:], seq)
		f[2] = uint8(i<<4 | len(fragments))
		f[3] = uint8(copy(f[fragmentHeader:], message[i*FragmentPayload:]))
	}
	return fragments
}

// An Assembler rebuilds one slot's messages. It yields only whole ones.
type Assembler struct {
	generation uint32
	seq        uint16
	count      int
	next       int
	message    []byte
}

// Add takes the slot's next fragment and returns the message that it completes, or nil.
func (a *Assembler) Add(generation uint32, f *Fragment) []byte {
	if !f.Valid() {
		return nil
	}
	if generation != a.generation || f.Seq() != a.seq || f.Count() != a.count {
		*a = Assembler{generation: generation, seq: f.Seq(), count: f.Count(), message: a.message[:0]}
	}
	if f.Index() != a.next {
		return nil // a repeat, or the rest of a message with a hole in it
	}
	a.next++
	a.message = append(a.message, f.Payload()...)
	if !f.Last() {
		return nil
	}
	return slices.Clone(a.message)
}

// An Incoming is a fragment from another player.
type Incoming struct {
	Fragment Fragment
	// From is proto.NoSlot when there is no fragment.
	From       uint8
	Generation uint32
}

// AppendTick adds the payload of CmdTick to b.
func AppendTick(b []byte, f *Fragment) []byte { return append(append(b, f[:]...), make([]byte, 8)...) }

// ParseTick is the inverse of AppendTick.
func ParseTick(b []byte) (Fragment, error) {
	r := read("TICK", b)
	f := r.fragment()
	r.take(8)
	return finish(r, f)
}

// ParseWideTick parses the payload of CmdWideTick, which is a bare fragment.
func ParseWideTick(b []byte) (Fragment, error) {
	r := read("WIDE_TICK", b)
	return finish(r, r.fragment())
}

func (r *reader) fragment() Fragment { return Fragment(r.take(len(Fragment{}))) }

// TickAnswer is the answer to CmdTick.
type TickAnswer struct { //nolint:revive // It is named for its command, which the package is named for too.
	Incoming
	EventsWaiting uint8
}

// Append adds the record to b.
func (t TickAnswer) Append(b []byte) []byte {
	return appendU32(append(append(b, t.Fragment[:]...), t.From, t.EventsWaiting, 0, 0), t.Generation)
}

// ParseTickAnswer is the inverse of TickAnswer.Append.
func ParseTickAnswer(b []byte) (t TickAnswer, err error) {
	r := read("the answer to TICK", b)
	t.Fragment, t.From, t.EventsWaiting = r.fragment(), r.slotOrNone(), r.u8()
	r.take(2)
	t.Generation = r.u32()
	return finish(r, t)
}

// WideAnswer is the answer to CmdWideTick: a Report, and one valid fragment
// from each sender that has any. Fragments are cut to the words that they use.
type WideAnswer struct {
	Report
	Incoming []Incoming
}

// Append adds the record to b.
func (w WideAnswer) Append(b []byte) []byte {
	b = w.Report.Append(b)
	for i := range w.Incoming {
		in := &w.Incoming[i]
		b = appendU32(appendU32(b, uint32(in.From)), in.Generation)
		b = append(b, in.Fragment[:fragmentHeader+wholeWords(in.Fragment[3])]...)
	}
	return b
}

func wholeWords(size uint8) int { return (int(size) + 3) &^ 3 }

// ParseWideAnswer is the inverse of WideAnswer.Append.
func ParseWideAnswer(b []byte) (WideAnswer, error) {
	r := read("the answer to WIDE_TICK", b)
	w := WideAnswer{Report: r.report()}
	for len(r.rest) > 0 && len(w.Incoming) < proto.MaxSeats {
		in := Incoming{From: r.within(0, proto.MaxSeats-1, "the sender")}
		r.take(3)
		in.Generation = r.u32()
		copy(in.Fragment[:], r.take(3))
		in.Fragment[3] = r.within(1, FragmentPayload, "a fragment's length")
		copy(in.Fragment[fragmentHeader:], r.take(wholeWords(in.Fragment[3])))
		w.Incoming = append(w.Incoming, in)
	}
	return finish(r, w)
}
