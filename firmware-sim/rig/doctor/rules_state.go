package doctor

import (
	"bytes"
	"slices"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

const (
	// lossyTries allows for state being unreliable: one try in which none is lost proves a rule.
	lossyTries = 3
	// mostFragments is more than any check sends in one try.
	mostFragments = 64
)

var stateRules = []rule{
	{"state/out", online | company, "a message of eight fragments reaches the other player", checkStateOut},
	{"state/in", online | company, "TICK brings a message's fragments, with their sender", checkStateIn},
	{"state/newest", online | company, "only a sender's newest one-fragment state is kept", checkNewestState},
	{"state/whole", online | company, "a full queue drops whole messages, oldest first", checkWholeMessages},
	{"state/turns", online | company | crowd, "senders are served in turn", checkTurns},
	{"state/wide", online | company | extended, "WIDE_TICK brings a fragment, cut to the words that it uses", checkWideTick},
}

func (c console) tick(f tick.Fragment) tick.TickAnswer {
	return readRecord(c, tick.CmdTick, tick.AppendTick(nil, &f), tick.ParseTickAnswer)
}

func (c console) wideTick() tick.WideAnswer {
	return readRecord(c, tick.CmdWideTick, make([]byte, len(tick.Fragment{})), tick.ParseWideAnswer)
}

func (c console) sendState(seq uint16, message []byte) {
	for _, f := range tick.Split(seq, message) {
		c.tick(f)
		c.pause(pollEvery)
	}
}

// drain lets state arrive, and then ticks until there is none.
func (c console) drain() (got []tick.Incoming) {
	for c.pause(quietTime); c.err == nil && len(got) < mostFragments; c.pause(pollEvery) {
		in := c.tick(tick.Fragment{}).Incoming
		if in.From == proto.NoSlot {
			break
		}
		got = append(got, in)
	}
	return got
}

// assemble returns the whole messages among one sender's fragments.
func assemble(got []tick.Incoming) (messages [][]byte) {
	var assembler tick.Assembler
	for _, in := range got {
		if message := assembler.Add(in.Generation, &in.Fragment); message != nil {
			messages = append(messages, message)
		}
	}
	return messages
}

// allowingLoss gives each try its own range of message numbers, from seq up.
func (t *trial) allowingLoss(try func(seq uint16)) {
	for n := uint16(1); t.err == nil; n++ {
		if try(n * mostFragments); t.err == nil || n == lossyTries {
			return
		}
		t.err = t.ctx.Err()
	}
}

// carries sends the longest message from one console to another, and returns its fragments.
func carries(from, to console, seq uint16) []tick.Incoming {
	message := pattern(uint32(seq), tick.MaxMessage)
	from.sendState(seq, message)
	got := to.drain()
	to.expect(slices.EqualFunc(assemble(got), [][]byte{message}, bytes.Equal), "%d fragments came of 8, and do not make the message", len(got))
	return got
}

func checkStateOut(t *trial) {
	p := t.pair()
	t.allowingLoss(func(seq uint16) { carries(t.console, p.console, seq) })
}

func checkStateIn(t *trial) {
	p := t.pair()
	t.allowingLoss(func(seq uint16) {
		for _, in := range carries(p.console, t.console, seq) {
			t.expectSender(in, p)
		}
	})
}

func (t *trial) expectSender(in tick.Incoming, p *peer) {
	t.expect(in.From == p.slot && in.Generation == p.generation, "a fragment is from slot %d and generation %d, not %d and %d", in.From, in.Generation, p.slot, p.generation)
}

// flood sends messages while the console does not tick, and returns what was kept and the newest.
func (t *trial) flood(p *peer, seq, count uint16, size int) (kept []tick.Incoming, newest []byte) {
	for n := range count {
		newest = pattern(uint32(seq+n), size)
		p.sendState(seq+n, newest)
	}
	return t.drain(), newest
}

func checkNewestState(t *trial) {
	p := t.pair()
	t.allowingLoss(func(seq uint16) {
		kept, newest := t.flood(p, seq, 5, tick.FragmentPayload)
		t.expect(len(kept) == 1, "%d of 5 states were kept", len(kept))
		t.expect(slices.EqualFunc(assemble(kept), [][]byte{newest}, bytes.Equal), "the state that was kept is not the newest")
	})
}

// checkWholeMessages uses messages of seven fragments, which no queue of a likely size holds evenly.
func checkWholeMessages(t *trial) {
	const fragments = 7
	p := t.pair()
	t.allowingLoss(func(seq uint16) {
		kept, newest := t.flood(p, seq, 6, fragments*tick.FragmentPayload)
		messages := assemble(kept)
		t.expect(len(kept) == fragments*len(messages), "%d fragments were kept, and make only %d whole messages of %d", len(kept), len(messages), fragments)
		t.expect(len(messages) > 0 && bytes.Equal(messages[len(messages)-1], newest), "the newest message was dropped")
	})
}

func checkTurns(t *trial) {
	const fragments = 3
	peers := []*peer{t.pair(), t.invite("green")}
	t.allowingLoss(func(seq uint16) {
		for _, p := range peers {
			p.sendState(seq, pattern(1, fragments*tick.FragmentPayload))
		}
		var senders []uint8
		for _, in := range t.drain() {
			senders = append(senders, in.From)
		}
		t.expect(len(slices.Compact(slices.Clone(senders))) == fragments*len(peers), "two senders' three fragments each came from the slots %d", senders)
	})
}

func checkWideTick(t *trial) {
	p := t.pair()
	t.allowingLoss(func(seq uint16) {
		message := pattern(uint32(seq), 5)
		p.sendState(seq, message)
		t.pause(quietTime)
		got := t.wideTick().Incoming
		t.expect(slices.EqualFunc(assemble(got), [][]byte{message}, bytes.Equal), "%d fragments came, and do not make the message", len(got))
		for _, in := range got {
			t.expectSender(in, p)
		}
	})
}
