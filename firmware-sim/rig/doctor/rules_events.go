package doctor

import (
	"bytes"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

// queuedEvents is how many an adapter shows as waiting, at most.
const queuedEvents = 4

var eventRules = []rule{
	{"event/delivery", online, "STATUS follows an event until the relay has it", checkDelivery},
	{"event/out", online | company, "each accepted event arrives once and in order, however fast they come", checkEventsOut},
	{"event/repeat", online | company, "an operation that was accepted makes no second event", checkRepeatedEvent},
	{"event/in", online | company, "RELIABLE_GET repeats an event until its receipt comes back", checkEventIn},
	{"event/queue", online | company, "four events wait, and none behind them is lost", checkEventQueue},
	{"event/leave", online | company, "leaving empties the queues, and leaves no delivery pending", checkLeaveEmpties},
}

func (c console) offerEvent(operation uint32, data []byte) bool {
	_, accepted := c.try(tick.CmdReliableSend, tick.Send{Operation: operation, Data: data}.Append(nil))
	return accepted
}

// sendEvent waits until the relay has the event.
func (c console) sendEvent(operation uint32, data []byte) {
	c.expect(c.offerEvent(operation, data), "operation %d was refused with none pending", operation)
	s := c.awaitStatus("an event to stop being pending", func(s tick.Status) bool { return s.Delivery != tick.Pending })
	c.expect(s.Operation == operation && s.Delivery == tick.Delivered, "after operation %d, STATUS has operation %d with delivery %d", operation, s.Operation, s.Delivery)
}

func (c console) nextEvent(taken uint32) tick.Event {
	return readRecord(c, tick.CmdReliableGet, tick.AppendReceipt(nil, taken), tick.ParseEvent)
}

func (c console) awaitEvent(taken uint32) (event tick.Event) {
	c.await("an event to arrive", func() bool { event = c.nextEvent(taken); return len(event.Data) > 0 })
	return event
}

// expectEvents takes a session's first events, which must be those that numbered makes.
func (c console) expectEvents(count uint32) {
	for n := uint32(1); n <= count; n++ {
		event := c.awaitEvent(n - 1)
		c.expect(event.Receipt == n, "event %d has the receipt %d", n, event.Receipt)
		c.expect(bytes.Equal(event.Data, numbered(n)), "event %d of %d is missing, out of order or changed", n, count)
	}
}

func numbered(n uint32) []byte { return pattern(n, proto.MaxEvent) }

func checkDelivery(t *trial) {
	t.create(nil)
	t.sendEvent(1, numbered(1))
	t.sendEvent(2, pattern(2, 1))
}

// checkEventsOut catches an adapter that lets a new event take the place of a pending one.
func checkEventsOut(t *trial) {
	const count = 3
	p := t.pair()
	for n := uint32(1); n <= count; n++ {
		t.await("the next event to be accepted", func() bool { return t.offerEvent(n, numbered(n)) })
	}
	p.expectEvents(count)
}

func checkRepeatedEvent(t *trial) {
	p := t.pair()
	t.sendEvent(1, numbered(1))
	t.sendEvent(1, numbered(1))
	t.sendEvent(2, numbered(2))
	p.expectEvents(2)
}

func checkEventIn(t *trial) {
	p := t.pair()
	p.sendEvent(1, numbered(1))
	t.await("TICK to count one event waiting", func() bool { return t.tick(tick.Fragment{}).EventsWaiting == 1 })
	t.expectEvents(1)
	again := t.nextEvent(0)
	t.expect(again.Receipt == 1, "the event was gone before its receipt came back")
	t.expect(again.From == p.slot && again.Generation == p.generation, "it is from slot %d and generation %d, not %d and %d", again.From, again.Generation, p.slot, p.generation)
	t.expect(len(t.nextEvent(1).Data) == 0, "the event came again after its receipt")
}

func checkEventQueue(t *trial) {
	const count = queuedEvents + 3
	p := t.pair()
	for n := uint32(1); n <= count; n++ {
		p.sendEvent(n, numbered(n))
	}
	t.awaitStatus("four events to be waiting", func(s tick.Status) bool { return s.EventsWaiting >= queuedEvents })
	t.pause(quietTime)
	waiting := t.status().EventsWaiting
	t.expect(waiting == queuedEvents, "%d events are waiting", waiting)
	t.expectEvents(count)
}

func checkLeaveEmpties(t *trial) {
	p := t.pair()
	p.sendState(1, pattern(1, 1))
	p.sendEvent(1, numbered(1))
	t.pause(quietTime)
	t.offerEvent(1, numbered(1))
	t.leave()
	s := t.status()
	t.expect(s.Delivery != tick.Pending, "the delivery is still pending")
	t.expect(s.EventsWaiting == 0 && len(t.nextEvent(0).Data) == 0, "an event is still waiting")
	t.expect(len(t.drain()) == 0, "a fragment is still waiting")
}
