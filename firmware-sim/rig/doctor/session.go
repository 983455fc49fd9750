package doctor

import (
	"fmt"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

// looksStuck is the silence after which the user is told what the doctor waits for.
const looksStuck = 5 * time.Second

// An outcome is what an adapter says of its attempt to reach the relay.
type outcome struct {
	tick.Report
	explanation string
}

// connect opens a session, waits for its outcome and closes it again.
func (e *exam) connect(c console, classic bool) outcome {
	defer c.hangUp()
	c.open(e.game())
	if c.settle(looksStuck) == tick.Connecting && c.err == nil {
		e.line(waiting, "relay", "no connection yet; an adapter tries for 30 s")
		c.settle(connectPatience - looksStuck)
	}
	return observe(c, classic)
}

func observe(c console, classic bool) outcome {
	if classic {
		return outcome{Report: tick.Report{Status: c.status()}}
	}
	return outcome{c.report(), c.explain()}
}

// checkThrough learns of the relay from the adapter, whose network may not be this machine's.
func (e *exam) checkThrough(a *adapter) {
	c := console{script: &script{ctx: e.ctx}, to: a}
	// The serial check has given a console time to come.
	a.found = c.status()
	var o outcome
	if a.taken() || c.err != nil {
		o = observe(c, a.classic())
	} else {
		o = e.connect(c, a.classic())
	}
	switch {
	case c.err != nil:
		e.fail("relay", c.err.Error(), "check the adapter's power and cable: Wi-Fi draws more current than a weak USB socket gives")
	case a.classic():
		e.judgeClassic(o)
	case e.judgeRoute(o):
		e.judgeAdmission(o, "the adapter's token", !a.taken())
	}
}

func (e *exam) judgeClassic(o outcome) bool {
	if o.Connection == tick.Connected {
		return e.pass("relay", "the adapter is connected; a classic one tells no more")
	}
	return e.fail("relay", "the adapter does not connect, and a classic one does not say why",
		`give --game a key that the relay serves, and check the relay itself with "linkhold doctor --relay URL"`)
}

// answered reports whether a relay has answered, if only to refuse.
func (o outcome) answered() bool {
	return o.Connection == tick.Connected || o.Connection == tick.Failed && o.Reason.Code() != 0
}

func (e *exam) judgeRoute(o outcome) bool {
	finding, advice := splitAdvice(o.explanation, "check the adapter's network")
	if !o.answered() && o.Reason != proto.BadCertificate {
		return e.fail("relay", finding, advice+`; "linkhold doctor --relay URL" tells DNS, UDP and TCP apart`)
	}
	e.pass("dns", "the adapter finds its relay")
	switch {
	case o.Connection != tick.Connected:
		e.mark(skipped, "udp", "an adapter names its transport only while it is connected")
	case o.Carrier == tick.QUIC:
		e.pass("udp", "the adapter is on QUIC")
	default:
		e.warn("udp", "the adapter is on WebSocket, where one lost packet holds up the rest",
			"unless the adapter is set to WebSocket, open the relay's port for UDP, in its firewall and out of the adapter's network")
	}
	if o.Reason == proto.BadCertificate {
		return e.fail("tls", finding, advice)
	}
	return e.pass("tls", "the adapter trusts the relay's certificate")
}

// judgeAdmission relies on a relay looking at the token before the game key.
func (e *exam) judgeAdmission(o outcome, who string, ownSession bool) bool {
	finding, advice := splitAdvice(o.explanation, "ask the relay's operator")
	if o.Connection != tick.Connected && o.Reason != proto.UnknownGame {
		return e.fail("token", finding, advice)
	}
	e.pass("token", "the relay admits %s", who)
	switch {
	case e.Game == "" && o.Reason == proto.UnknownGame:
		e.mark(skipped, "game", "the relay serves only registered games; check a key with --game")
	case e.Game == "":
	case !ownSession:
		e.mark(skipped, "game", "the console's session has a key of its own")
	case o.Reason == proto.UnknownGame:
		return e.fail("game", fmt.Sprintf("the relay does not serve the key %q", e.Game), advice)
	default:
		e.pass("game", "the relay serves the key %q", e.Game)
	}
	return true
}
