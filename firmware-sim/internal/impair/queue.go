package impair

import (
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

const maxQueued = 1024

type packet struct {
	data []byte
	from net.Addr
	err  error // ends a TCP stream
	due  time.Time
}

// A queue is one direction of one socket. It has one taker.
type queue struct {
	sync.Cond
	// held, if not nil, reports whether packets that are due must wait all the same.
	held     func() bool
	packets  []packet
	ended    bool
	deadline time.Time
	timer    *time.Timer
}

// insert adds a packet in the order of arrival, unless the queue is full.
func (q *queue) insert(p packet) {
	q.L.Lock()
	defer q.L.Unlock()
	if q.ended || len(q.packets) == maxQueued {
		return
	}
	place := len(q.packets)
	for place > 0 && p.due.Before(q.packets[place-1].due) {
		place--
	}
	q.packets = slices.Insert(q.packets, place, p)
	q.Broadcast()
}

// push adds a packet behind all the others, and waits for room.
func (q *queue) push(p packet) error {
	q.L.Lock()
	defer q.L.Unlock()
	for !q.ended && len(q.packets) == maxQueued {
		q.Wait()
	}
	if q.ended {
		return net.ErrClosed
	}
	q.packets = append(q.packets, p)
	q.Broadcast()
	return nil
}

func (q *queue) take() (packet, error) {
	q.L.Lock()
	defer q.L.Unlock()
	for ; len(q.packets) > 0 || !q.ended; q.Wait() {
		now, wake := time.Now(), q.deadline
		if !wake.IsZero() && !now.Before(wake) {
			return packet{}, os.ErrDeadlineExceeded
		}
		if len(q.packets) > 0 && (q.held == nil || !q.held()) {
			if p := q.packets[0]; !now.Before(p.due) {
				q.packets = slices.Delete(q.packets, 0, 1)
				q.Broadcast()
				return p, nil
			} else if wake.IsZero() || p.due.Before(wake) {
				wake = p.due
			}
		}
		if !wake.IsZero() {
			q.wakeAfter(wake.Sub(now))
		}
	}
	return packet{}, net.ErrClosed
}

func (q *queue) wakeAfter(d time.Duration) {
	if q.timer != nil {
		q.timer.Reset(d)
		return
	}
	q.timer = time.AfterFunc(d, func() { q.change(func() {}) })
}

func (q *queue) change(do func()) {
	q.L.Lock()
	defer q.L.Unlock()
	do()
	q.Broadcast()
}

// end lets the queue run dry; discard empties it.
func (q *queue) end()     { q.change(func() { q.ended = true }) }
func (q *queue) discard() { q.change(func() { q.ended, q.packets = true, nil }) }

// A duplex is what TCP and UDP sockets have in common.
type duplex struct{ in, out queue }

func (d *duplex) queues() *duplex { return d }

// Close lets what has been written go out when it can, as a kernel does.
func (d *duplex) Close() error {
	d.in.discard()
	d.out.end()
	return nil
}

func (d *duplex) SetReadDeadline(t time.Time) error {
	d.in.change(func() { d.in.deadline = t })
	return nil
}

// Neither carrier sets a deadline for writes: they end one by closing the socket.
func (d *duplex) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (d *duplex) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }
