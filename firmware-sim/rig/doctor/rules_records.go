package doctor

import (
	"unicode/utf8"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

var recordRules = []rule{
	{"record/status", 0, "STATUS shows an idle adapter after CLOSE", checkIdleStatus},
	{"record/room-info", 0, "ROOM_INFO is empty outside a room", checkIdleRoomInfo},
	{"record/tick", 0, "TICK, with or without a guard time, brings nothing outside a room", checkIdleTick},
	{"record/event", 0, "RELIABLE_GET brings nothing outside a room", checkIdleEvent},
	{"record/identify", extended, "IDENTIFY gives the same ids each time", checkIdentity},
	{"record/report", extended, "REPORT agrees with STATUS and IDENTIFY", checkIdleReport},
	{"record/roster", extended, "ROSTER has no slot outside a room", checkIdleRoster},
	{"record/explain", extended, "EXPLAIN is at most 400 bytes of UTF-8", checkExplanation},
	{"record/wide-tick", extended, "WIDE_TICK brings only a REPORT outside a room", checkIdleWideTick},
}

func checkIdleStatus(t *trial) {
	s := t.status()
	t.expect(s.Connection == tick.Idle, "byte 0 is %d after CLOSE", s.Connection)
	t.expect(!s.InRoom && s.Occupied == 0 && !s.JoinPending, "it shows a room or a pending JOIN after CLOSE")
	t.expect(s.EventsWaiting == 0 && s.Delivery != tick.Pending, "it shows events after CLOSE")
}

func checkIdleRoomInfo(t *trial) {
	info := t.roomInfo()
	t.expect(info == tick.RoomInfo{}, "it has the id %d, the code %q and the names %q", info.RoomID, info.Code, info.Names)
}

func checkIdleTick(t *trial) {
	const guardMicroseconds = 500
	for _, word := range []tick.Command{tick.CmdTick, tick.CmdTick | guardMicroseconds<<8} {
		answer := readRecord(t.console, word, tick.AppendTick(nil, new(tick.Fragment)), tick.ParseTickAnswer)
		t.expect(answer.From == proto.NoSlot, "the sender is %d, not FF", answer.From)
		t.expect(answer.Fragment.Seq() == 0 && answer.EventsWaiting == 0, "it has a fragment, or counts events")
	}
}

func checkIdleEvent(t *trial) {
	event := t.nextEvent(0)
	t.expect(len(event.Data) == 0, "it has an event of %d bytes", len(event.Data))
}

func checkIdentity(t *trial) {
	id := readRecord(t.console, tick.CmdIdentify, nil, tick.ParseIdentity)
	t.expect(id.BootID != 0, "the boot id is 0")
	t.expect(id == t.in.adapter.identity, "it was %+v, and is now %+v", t.in.adapter.identity, id)
}

func checkIdleReport(t *trial) {
	report, status := t.report(), t.status()
	t.expect(report.Status == status, "its first 20 bytes are %X, and STATUS is %X", report.Status.Append(nil), status.Append(nil))
	t.expect(report.BootID == t.in.adapter.identity.BootID, "its boot id is %d, and IDENTIFY's is %d", report.BootID, t.in.adapter.identity.BootID)
}

func checkIdleRoster(t *trial) {
	roster := t.roster()
	t.expect(roster.Slot == proto.NoSlot, "the own slot is %d, not FF", roster.Slot)
	t.expect(roster.Revision == t.report().Revision, "its revision is not REPORT's")
}

func checkExplanation(t *trial) {
	text := t.ask(tick.CmdExplain, nil)
	t.expect(len(text) <= tick.MaxExplanation, "it has %d bytes", len(text))
	t.expect(utf8.Valid(text), "it is not UTF-8: %q", text)
}

func checkIdleWideTick(t *trial) {
	answer := t.wideTick()
	t.expect(len(answer.Incoming) == 0, "it has %d fragments", len(answer.Incoming))
	t.expect(answer.Report == t.report(), "its report differs from REPORT")
}
