package transport

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// handshakes bounds, in number and in time, the connections that are not
// established yet. The oldest makes way, so that peers who stall cannot lock
// out those who would finish in a moment.
type handshakes struct {
	limit   int
	timeout time.Duration

	mu      sync.Mutex
	pending list.List // of *handshake, oldest first
}

type handshake struct {
	all    *handshakes
	cancel context.CancelFunc
	place  *list.Element // nil once it has ended
	timer  *time.Timer
}

// begin returns a context that is cancelled if the handshake takes too long or must make way.
func (all *handshakes) begin(parent context.Context) (context.Context, *handshake) {
	ctx, cancel := context.WithCancel(parent)
	h := &handshake{all: all, cancel: cancel}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.pending.Len() >= all.limit {
		oldest := all.pending.Front().Value.(*handshake)
		oldest.remove()
		oldest.cancel()
	}
	h.place = all.pending.PushBack(h)
	h.timer = time.AfterFunc(all.timeout, func() {
		if h.end() {
			cancel()
		}
	})
	context.AfterFunc(ctx, func() { h.end() })
	return ctx, h
}

// end stops counting the handshake, and reports whether it was still counted.
func (h *handshake) end() bool {
	h.all.mu.Lock()
	defer h.all.mu.Unlock()
	if h.place == nil {
		return false
	}
	h.remove()
	return true
}

func (h *handshake) remove() {
	h.all.pending.Remove(h.place)
	h.timer.Stop()
	h.place, h.timer = nil, nil
}
