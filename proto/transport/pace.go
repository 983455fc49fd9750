package transport

import (
	"time"

	"github.com/linkhold/linkhold/proto"
)

// A console only looks once a tick, so state that comes earlier just waits at
// its adapter. Waiting here instead puts a whole tick's worth in one packet.

// A schedule is when a connection's state is sent. Without a period, that is at once.
type schedule struct {
	period time.Duration
	at     time.Time
}

// wait returns how long state that comes at now is kept back.
func (s schedule) wait(now time.Time) time.Duration {
	return (s.at.Sub(now)%s.period + s.period) % s.period
}

// Pace makes SendState keep to the times that an adapter asks for, and answers
// it. State still goes along with any control frame, and once it fills a datagram.
func (c *Conn) Pace(p proto.Pace) {
	now := time.Now()
	clock := proto.Instant(0).Add(now.Sub(c.opened))
	c.mu.Lock()
	c.schedule = schedule{period: p.Period, at: now.Add(p.At.Sub(clock))}
	c.mu.Unlock()
	c.Send(proto.Clock{Now: clock})
}

// keepBack reports whether the queued states can wait, and if so sees to their sending. It needs c.mu.
func (c *Conn) keepBack() bool {
	waiting := len(c.queue.states)
	if c.schedule.period == 0 || waiting >= proto.MaxDatagramStates {
		return false
	}
	if waiting == 1 {
		c.writeAfter(c.schedule.wait(time.Now()))
	}
	return true
}

func (c *Conn) writeAfter(wait time.Duration) {
	if c.due == nil {
		c.due = time.AfterFunc(wait, c.writeIfIdle)
		return
	}
	c.due.Reset(wait)
}
