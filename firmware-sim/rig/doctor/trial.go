package doctor

import (
	"time"

	firmware "github.com/linkhold/linkhold/firmware-sim"
	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

const (
	// quietTime is long enough for what is on its way to arrive.
	quietTime = 500 * time.Millisecond
	capacity  = 3
)

// A trial is the check of one rule. It starts from an idle adapter, so that no rule depends on another.
type trial struct {
	console
	in    *inspection
	peers []*firmware.Adapter
}

// A peer is another player, on an adapter in this process.
type peer struct {
	console
	*firmware.Adapter
	name       string
	slot       uint8
	generation uint32
}

func (in *inspection) try(r rule) error {
	t := &trial{console: console{&script{ctx: in.ctx}, in.adapter, true}, in: in}
	defer t.end()
	t.do(tick.CmdClose, nil)
	if r.needs&online != 0 {
		t.connect()
	}
	if t.err == nil {
		r.check(t)
	}
	return t.err
}

func (t *trial) end() {
	t.hangUp()
	for _, own := range t.peers {
		own.Handle(tick.CmdClose, nil)
		own.Close()
	}
}

func (t *trial) connect() {
	t.open(t.in.game())
	if t.settle(connectPatience) != tick.Connected {
		why := observe(t.console, t.in.adapter.classic()).explanation
		t.expect(false, "%w after OPEN: %q", lack{online, "the adapter does not connect"}, why)
	}
}

func (c console) awaitStatus(what string, done func(tick.Status) bool) (status tick.Status) {
	c.await(what, func() bool { status = c.status(); return done(status) })
	return status
}

// join returns the status once the relay has answered.
func (c console) join(j proto.Join) tick.Status {
	if j.Terms == nil {
		c.do(tick.CmdJoin, tick.AppendJoin(nil, j))
	} else {
		c.do(tick.CmdEnter, tick.AppendEnter(nil, j))
	}
	return c.awaitStatus("the JOIN to stop being pending", func(s tick.Status) bool { return !s.JoinPending })
}

// create makes a private room, and returns its code. terms may be nil.
func (c console) create(terms *proto.Terms) string {
	status := c.join(proto.Join{Mode: proto.ModeCreate, Players: capacity, Terms: terms})
	c.expect(status.InRoom, "STATUS shows no room after a JOIN that creates one, and error %d", status.JoinError)
	return c.roomInfo().Code
}

func (c console) leave() {
	c.do(tick.CmdLeaveRoom, nil)
	c.awaitStatus("LEAVE_ROOM to take effect", func(s tick.Status) bool { return !s.InRoom && !s.JoinPending && !s.LeavePending })
}

var noCompany = lack{company, "a second player cannot join the adapter's room"}

func (t *trial) newPeer(name string) *peer {
	p := &peer{console: console{script: t.script}, name: name}
	own, err := firmware.New(firmware.Config{Relay: t.in.Relay, Name: name, Network: t.in.network})
	if t.expect(err == nil, "%w: %w", noCompany, err); err != nil {
		return p
	}
	t.peers, p.Adapter, p.to = append(t.peers, own), own, ownAdapter{own}
	p.open(t.in.game())
	t.expect(p.settle(relayPatience) == tick.Connected, "%w: %s", noCompany, p.explain())
	return p
}

// invite seats a peer in the adapter's room, and waits until the adapter shows it.
func (t *trial) invite(name string) *peer {
	p := t.newPeer(name)
	status := p.join(proto.Join{Mode: proto.ModeCode, Code: t.roomInfo().Code})
	t.expect(status.InRoom, "%w: %v", noCompany, p.report().JoinRefusal)
	if t.err == nil {
		p.slot, p.generation = status.Slot, p.roster().Seats[status.Slot].Generation
	}
	t.awaitStatus("the other player's slot to show as occupied", func(s tick.Status) bool { return s.Occupied&(1<<p.slot) != 0 })
	return p
}

// pair makes a room with the adapter as its master and one other player.
func (t *trial) pair() *peer {
	t.create(nil)
	return t.invite("blue")
}

// pattern returns bytes that differ with the seed. A long one has zeros, and a run longer than a COBS block.
func pattern(seed uint32, size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(seed) + byte(i)
	}
	return b
}
