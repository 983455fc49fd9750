package proto

import "time"

// A RequestKind says what a Request asks for.
type RequestKind uint8

// The requests, with the fields that each reads.
const (
	Kick         RequestKind = iota + 1 // Slot, and its generation in Subject
	GiveTurn                            // Slot, its generation in Subject, and Limit
	EndTurn                             // the turn's number in Subject
	SnapshotsOn                         //
	SnapshotsOff                        //
	Save                                // the epoch in Subject, and Data
	Applied                             // the plan's epoch in Subject
	Forget                              //
)

// Request is REQUEST. An adapter has one in flight, and repeats it after a
// resume until an Answer with its Seq comes; the relay carries it out once.
type Request struct {
	Seq     uint16
	Kind    RequestKind
	Slot    uint8
	Subject uint32
	Limit   time.Duration
	Data    []byte
}

// Append implements Frame.
func (f Request) Append(b []byte) []byte {
	b = append(appendU16(append(b, typeRequest), f.Seq), uint8(f.Kind), f.Slot)
	return append(appendU32(appendU32(b, f.Subject), Millis(f.Limit)), f.Data...)
}

// An unknown kind parses, so that a relay can answer a newer adapter with Unsupported.
func (r *reader) request() Request {
	return Request{
		Seq:     r.u16(),
		Kind:    RequestKind(r.u8()),
		Slot:    r.u8(),
		Subject: r.u32(),
		Limit:   r.millis(),
		Data:    r.keptPayload(0, MaxSnapshot),
	}
}

// Answer is ANSWER: the outcome of a Request. Refusal is NoReason if it was carried out and stored.
type Answer struct {
	Seq     uint16
	Refusal Reason
}

// Append implements Frame.
func (f Answer) Append(b []byte) []byte {
	return append(appendU16(append(b, typeAnswer), f.Seq), uint8(f.Refusal))
}
