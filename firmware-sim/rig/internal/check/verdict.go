package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// maxReported keeps a verdict short: one fault tends to cause many.
const maxReported = 10

// Verdict returns how the history breaks the promise, or nil. Call it when
// nothing is under way, since a seat that has not ended must have everything.
func (h *History) Verdict() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	rooms := map[uint32][]*event{}
	for _, e := range slices.SortedFunc(maps.Values(h.events), func(a, b *event) int { return cmp.Compare(a.began, b.began) }) {
		rooms[e.from.place.Room] = append(rooms[e.from.place.Room], e)
	}
	faults := slices.Clone(h.faults)
	mates := map[uint32][]*Seat{}
	for _, s := range h.seats {
		faults = append(faults, s.once(), s.inOrder(), s.complete(rooms[s.place.Room]))
		for _, other := range mates[s.place.Room] {
			faults = append(faults, s.agreesWith(other))
		}
		mates[s.place.Room] = append(mates[s.place.Room], s)
	}
	faults = slices.DeleteFunc(faults, func(err error) bool { return err == nil })
	return errors.Join(faults[:min(len(faults), maxReported)]...)
}

// places returns where in its order the seat last got each event.
func (s *Seat) places() map[*event]int {
	places := make(map[*event]int, len(s.received))
	for i, e := range s.received {
		places[e] = i
	}
	return places
}

func (s *Seat) once() error {
	places := s.places()
	for i, e := range s.received {
		if places[e] != i {
			return fmt.Errorf("%s got %s twice", s.name, e.text)
		}
	}
	return nil
}

// precedes reports whether e was certainly admitted before later.
func (e *event) precedes(later *event) bool { return e.acked != 0 && e.acked < later.began }

// inOrder requires an event to come before any that was sent after its acknowledgement.
func (s *Seat) inOrder() error {
	var newest *event
	for _, e := range s.received {
		if newest != nil && e.precedes(newest) {
			return fmt.Errorf("%s got %s after %s", s.name, e.text, newest.text)
		}
		if newest == nil || e.began > newest.began {
			newest = e
		}
	}
	return nil
}

// agreesWith requires two seats to have the events that they share in one order.
func (s *Seat) agreesWith(other *Seat) error {
	theirs, last := other.places(), -1
	for _, e := range s.received {
		place, shared := theirs[e]
		if shared && place < last {
			return fmt.Errorf("%s and %s disagree on the order of %s and %s", s.name, other.name, e.text, other.received[last].text)
		}
		last = max(last, place)
	}
	return nil
}

// complete requires a seat to have every event that it is owed or, if it has ended, to have no gap.
func (s *Seat) complete(room []*event) error {
	places, newest := s.places(), new(event)
	for _, e := range s.received {
		if e.began > newest.began {
			newest = e
		}
	}
	for _, e := range room {
		if _, got := places[e]; got || e.from == s || e.began < s.since || !e.admitted() {
			continue
		}
		if !s.ended {
			return fmt.Errorf("%s kept its seat and never got %s", s.name, e.text)
		}
		if e.precedes(newest) {
			return fmt.Errorf("%s got %s and missed %s before it", s.name, newest.text, e.text)
		}
	}
	return nil
}
