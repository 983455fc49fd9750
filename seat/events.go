package seat

import (
	"time"

	"github.com/linkhold/linkhold/proto"
)

const (
	resendEvery = 500 * time.Millisecond
	// stallAfter is how many attempts at one event may go unanswered.
	stallAfter = 10
)

// Admit takes an event from conn. With the backlog full it may do nothing, and the sender repeats it.
func (r *Room) Admit(now time.Time, conn Conn, event proto.Reliable) Effects {
	return r.stepSeat(now, conn, func(s *seat) {
		if s.LastEvent == seq(event.Seq) {
			r.send(conn, proto.ServerAck{Seq: event.Seq})
		} else if r.makeSpace(s) {
			r.admit(s, event)
		}
	})
}

func (r *Room) admit(from *seat, event proto.Reliable) {
	id := proto.EventID{From: from.Slot, Seq: event.Seq, Generation: from.Generation}
	admitted := Event{Number: r.nextEvent, ReliableIn: proto.ReliableIn{EventID: id, Data: event.Data}}
	r.events = append(r.events, admitted)
	r.nextEvent++
	from.LastEvent, r.dirty.progress = seq(event.Seq), true
	r.send(from.conn, proto.ServerAck{Seq: event.Seq})
	for s := range r.occupied() {
		if s.Head == admitted.Number {
			r.moveHead(s, admitted.Number)
		}
	}
	if r.trim(); len(r.events) > 0 {
		r.out.Write.Admitted = &admitted
	}
}

// makeSpace frees a place in a full backlog if only away seats are in the way.
func (r *Room) makeSpace(sender *seat) bool {
	if len(r.events) >= r.rules.Backlog && r.rules.Unforgiving {
		r.remove(sender, proto.BacklogOverflow)
		return false
	}
	for len(r.events) >= r.rules.Backlog {
		var behind []*seat
		for s := range r.occupied() {
			if s.Head != r.firstEvent() {
				continue
			}
			if s.present() || s == sender {
				return false
			}
			behind = append(behind, s)
		}
		for _, s := range behind {
			r.remove(s, proto.BacklogOverflow)
		}
	}
	return true
}

// Acknowledge takes conn's acknowledgement of an event, and reports whether it was due.
func (r *Room) Acknowledge(now time.Time, conn Conn, id proto.EventID) (effects Effects, due bool) {
	effects = r.stepSeat(now, conn, func(s *seat) {
		if due = r.owed(s) && r.event(s.Head).EventID == id; !due {
			return
		}
		if s.stalled {
			r.catchUp(s)
		}
		r.moveHead(s, s.Head+1)
		r.trim()
		r.dirty.progress = true
	})
	return effects, due
}

func (r *Room) catchUp(s *seat) {
	s.stalled, s.away = false, proto.NoReason
	r.note(CaughtUp, s, proto.NoReason)
	r.send(s.conn, r.peerDetail(s))
	r.announce(s)
	r.elect(nil)
}

// moveHead sends a seat the first event from number on that is not its own.
func (r *Room) moveHead(s *seat, number uint64) {
	for number < r.nextEvent && r.event(number).Generation == s.Generation {
		number++
	}
	s.Head, s.attempts = number, 0
	r.sendHead(s)
}

func (r *Room) sendHead(s *seat) {
	if s.conn != 0 && r.owed(s) {
		r.send(s.conn, r.event(s.Head).ReliableIn)
		s.attempts++
		s.resendAt = r.now.Add(resendEvery)
	}
}

// resend repeats the head of a seat that has not acknowledged it in time.
func (r *Room) resend(s *seat) {
	if s.attempts >= stallAfter && !s.stalled {
		if r.rules.Unforgiving {
			r.remove(s, proto.DeliveryFailed)
			return
		}
		s.stalled = true
		r.note(Stalled, s, proto.Stalled)
		r.becomeAway(s, proto.Stalled)
	}
	r.sendHead(s)
}

// trim forgets the events that every seat is past.
func (r *Room) trim() {
	oldest := r.nextEvent
	for s := range r.occupied() {
		oldest = min(oldest, s.Head)
	}
	done := oldest - r.firstEvent()
	clear(r.events[:done])
	if r.events = r.events[done:]; len(r.events) == 0 {
		r.events = nil // a past backlog's memory goes too
	}
}

func (r *Room) owed(s *seat) bool          { return s.Head < r.nextEvent }
func (r *Room) firstEvent() uint64         { return r.nextEvent - uint64(len(r.events)) }
func (r *Room) event(number uint64) *Event { return &r.events[number-r.firstEvent()] }
