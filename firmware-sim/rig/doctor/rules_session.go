package doctor

import (
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

// consoleSilence is how long an adapter waits for a command before it leaves.
const consoleSilence = 60 * time.Second

var sessionRules = []rule{
	{"session/open", online, "OPEN connects, and CLOSE goes idle", checkOpenAndClose},
	{"session/report", online | extended, "REPORT names the protocol version and the transport", checkConnectedReport},
	{"session/repeat", online, "an OPEN that repeats the command before it changes nothing", checkRepeatedOpen},
	{"session/afresh", online, "any other OPEN gives up the seat, and numbers start again", checkFreshOpen},
	{"session/silence", online | patience, "the adapter leaves after 60 s with no command", checkSilence},
}

func checkOpenAndClose(t *trial) {
	t.do(tick.CmdClose, nil)
	t.awaitStatus("STATUS to show idle after CLOSE", func(s tick.Status) bool { return s.Connection == tick.Idle })
}

func checkConnectedReport(t *trial) {
	r := t.report()
	t.expect(r.RelayVersion >= proto.Version2, "the version is %d", r.RelayVersion)
	t.expect(r.Carrier == tick.QUIC || r.Carrier == tick.WebSocket, "the transport is %d", r.Carrier)
	t.expect(r.Stage == tick.NoStage && r.Reason == proto.NoReason, "it is connected, with stage %d and reason %s", r.Stage, r.Reason.String())
}

// checkRepeatedOpen cannot ask whether the first OPEN has connected, since the
// second would then be no repeat. It waits longer each time instead.
func checkRepeatedOpen(t *trial) {
	for wait := quietTime; wait < connectPatience; wait *= 4 {
		t.do(tick.CmdClose, nil)
		t.open(t.in.game())
		t.pause(wait)
		t.open(t.in.game())
		if t.status().Connection == tick.Connected {
			return
		}
	}
	t.expect(false, "the second OPEN started the connection again")
}

func checkFreshOpen(t *trial) {
	t.create(nil)
	t.sendEvent(1, pattern(1, 1))
	t.connect()
	s := t.status()
	t.expect(!s.InRoom, "the adapter is still in its room")
	t.expect(s.Operation == 0, "the last accepted operation is still %d", s.Operation)
}

func checkSilence(t *trial) {
	const margin = 5 * time.Second
	t.create(nil)
	t.pause(consoleSilence - margin)
	t.expect(t.status().InRoom, "it had left after %v", consoleSilence-margin)
	t.pause(consoleSilence + margin)
	s := t.status()
	t.expect(s.Connection == tick.Idle && !s.InRoom, "after %v, byte 0 of STATUS is %d", consoleSilence+margin, s.Connection)
}
