package tick

import "github.com/linkhold/linkhold/proto"

// Send is the payload of CmdReliableSend.
type Send struct {
	// Operation rises from 1. Repeating it makes no second event.
	Operation uint32
	Data      []byte
}

// Append adds the record to b.
func (s Send) Append(b []byte) []byte { return append(appendU32(b, s.Operation), s.Data...) }

// ParseSend is the inverse of Send.Append.
func ParseSend(b []byte) (Send, error) {
	r := read("RELIABLE_SEND", b)
	return finish(r, Send{Operation: r.number(), Data: r.payload(1, proto.MaxEvent)})
}

func (r *reader) number() uint32 {
	n := r.u32()
	if n == 0 {
		r.fail("its number is 0")
	}
	return n
}

// AppendReceipt adds the payload of CmdReliableGet to b: the last receipt that the console took.
func AppendReceipt(b []byte, receipt uint32) []byte { return appendU32(b, receipt) }

// ParseReceipt is the inverse of AppendReceipt.
func ParseReceipt(b []byte) (uint32, error) {
	r := read("RELIABLE_GET", b)
	return finish(r, r.u32())
}

// Event is the answer to CmdReliableGet. Without Data, no event is waiting.
type Event struct {
	From       uint8
	Generation uint32
	Receipt    uint32
	Data       []byte
}

// Append adds the record to b.
func (e Event) Append(b []byte) []byte {
	b = appendU32(appendU32(b, uint32(len(e.Data))), uint32(e.From))
	return append(appendU32(appendU32(b, e.Generation), e.Receipt), e.Data...)
}

// ParseEvent is the inverse of Event.Append.
func ParseEvent(b []byte) (Event, error) {
	r := read("the answer to RELIABLE_GET", b)
	size := r.u32()
	e := Event{From: r.slotOrNone()}
	r.take(3)
	e.Generation, e.Receipt, e.Data = r.u32(), r.u32(), r.payload(0, proto.MaxEvent)
	if size != uint32(len(e.Data)) {
		r.fail("it claims %d bytes and has %d", size, len(e.Data))
	}
	if size > 0 && e.From == proto.NoSlot {
		r.fail("the event has no sender")
	}
	return finish(r, e)
}

// Request is the payload of CmdRequest. The adapter chooses the Seq.
type Request struct {
	// Number rises from 1. Repeating it makes no second request.
	Number uint32
	proto.Request
}

// Append adds the record to b.
func (q Request) Append(b []byte) []byte {
	b = append(appendU32(b, q.Number), uint8(q.Kind), q.Slot, 0, 0)
	return append(appendU32(appendU32(b, q.Subject), proto.Millis(q.Limit)), q.Data...)
}

// ParseRequest is the inverse of Request.Append.
func ParseRequest(b []byte) (Request, error) {
	r := read("REQUEST", b)
	q := Request{Number: r.number()}
	q.Kind, q.Slot = proto.RequestKind(r.u8()), r.u8()
	r.take(2)
	q.Subject, q.Limit, q.Data = r.u32(), r.millis(), r.payload(0, proto.MaxSnapshot)
	return finish(r, q)
}
