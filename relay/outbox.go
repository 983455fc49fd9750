package relay

import (
	"slices"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/store"
)

// maxWaiting bounds what a room keeps back for one connection while the store is slow or failing.
const maxWaiting = 1024

// An outbox keeps a room's frames back until the room's earlier writes are stored.
type outbox struct {
	written uint64 // the batch that has the room's last write
	stored  uint64
	parcels []parcel
	waiting map[*session]int
}

// A parcel is a frame, a signal, or with neither the order to close a connection.
type parcel struct {
	after  uint64 // this batch is stored
	to     *session
	frame  proto.Frame
	signal chan<- struct{}
}

func (r *room) post(p parcel) {
	switch box := &r.outbox; {
	case p.to == nil || r.sessions[p.to.id] == nil:
	case box.stored >= box.written:
		r.deliver(p)
	case box.waiting[p.to] < maxWaiting:
		p.after = box.written
		box.add(p)
	default:
		// Frames cannot be skipped, but a connection can end: its resume restates everything.
		p.to.abort()
	}
}

func (b *outbox) add(p parcel) {
	if b.waiting == nil {
		b.waiting = map[*session]int{}
	}
	b.waiting[p.to]++
	b.parcels = append(b.parcels, p)
}

// due yields and removes the parcels that no longer wait.
func (b *outbox) due(yield func(parcel) bool) {
	for len(b.parcels) > 0 && b.parcels[0].after <= b.stored {
		p := b.parcels[0]
		b.parcels = b.parcels[1:]
		b.waiting[p.to]--
		if !yield(p) {
			return
		}
	}
	if len(b.parcels) == 0 {
		b.parcels = nil
	}
}

func (b *outbox) discard(s *session) {
	delete(b.waiting, s)
	b.parcels = slices.DeleteFunc(b.parcels, func(p parcel) bool { return p.to == s })
}

// Stored implements store.Waiter.
func (r *room) Stored(batch uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	box := &r.outbox
	box.stored = batch
	for p := range box.due {
		r.deliver(p)
	}
	// Until its end is stored, a room must stay to be found: a crash would bring it back.
	if r.core.Empty() && box.stored >= box.written {
		r.relay.lobby.remove(r)
	}
}

func (r *room) deliver(p parcel) {
	switch {
	case p.signal != nil:
		close(p.signal)
	case p.to.hasEnded(): // it has had its last word
	case p.frame == nil:
		p.to.hangUp()
	default:
		p.to.send(p.frame)
	}
	if welcome, ok := p.frame.(proto.Welcome); ok && r.core.Seated(p.to.id) {
		r.welcomed[welcome.Slot] = p.to
		p.to.becomeSeated()
	}
}

// fence makes the room's next frames wait for a write, in a cluster, since only that proves who owns it.
// An empty room's last write was its end.
func (r *room) fence() {
	if r.relay.node != nil && !r.lost && !r.core.Empty() {
		r.outbox.written = r.relay.journal.Submit(store.Change{Room: r.id, Fence: true}, r)
	}
}

// reply sends frames after everything that the room has for s.
func (r *room) reply(s *session, frames ...proto.Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A leave that freed a seat has its own write. On a draining node it frees none, and no write can follow.
	if _, left := frames[0].(proto.LeftRoom); !left {
		r.fence()
	}
	for _, f := range frames {
		r.post(parcel{to: s, frame: f})
	}
}

// flushed returns a channel that is closed once all that the room has for s is sent.
func (r *room) flushed(s *session) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	signal := make(chan struct{})
	r.post(parcel{to: s, signal: signal})
	return signal
}
