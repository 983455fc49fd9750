package doctor

import (
	"errors"
	"fmt"
	"time"

	"github.com/linkhold/linkhold/link"
	"github.com/linkhold/linkhold/link/port"
	"github.com/linkhold/linkhold/proto/tick"
)

const (
	// bootPatience is for a board that opening its port has reset.
	bootPatience = 4 * time.Second
	probeEvery   = 250 * time.Millisecond
	// maxOpens bounds the tries at a port that vanishes whenever it is opened.
	maxOpens = 3
	// identifyTries is high enough that noise does not make an adapter look classic.
	identifyTries = 8
)

// An adapter is one that has answered on a port.
type adapter struct {
	*wire
	port string
	// identity is zero for a classic adapter.
	identity tick.Identity
	// found is its status before the doctor did anything.
	found tick.Status
}

func (a *adapter) classic() bool { return a.identity.Version == 0 }

// taken reports whether a console has a session, which an OPEN or a CLOSE would end.
func (a *adapter) taken() bool {
	return a.found.Connection == tick.Connecting || a.found.Connection == tick.Connected
}

// findAdapter makes the checks of the port and the adapter, and returns nil if either fails.
func (e *exam) findAdapter() *adapter {
	name := e.Port
	source := e.source(func(info port.Info) { name = info.Name })
	var silence error
	for opens := 1; e.ctx.Err() == nil; opens++ {
		conn, err := source.Open(e.ctx)
		if err != nil {
			e.failToOpen(err, silence)
			return nil
		}
		a := &adapter{wire: newWire(conn, e.Baud), port: name}
		if silence = e.probe(a); silence == nil {
			e.pass("port", "%s is open at %d baud", name, e.Baud)
			e.pass("adapter", "%s", a.describe())
			return a
		}
		a.close()
		// A search ends when its source has no more ports to offer.
		if e.Port != "" && (opens == maxOpens || !errors.Is(silence, errGone)) {
			e.pass("port", "%s is open at %d baud", name, e.Baud)
			e.fail("adapter", silence.Error(), "check that this is the adapter's port, that its firmware runs, and that --baud is its speed")
			return nil
		}
		if errors.Is(silence, errGone) {
			(&script{ctx: e.ctx}).pause(bootPatience)
		}
	}
	return nil
}

func (e *exam) source(trying func(port.Info)) link.Port {
	switch {
	case e.cable != nil:
		return e.cable
	case e.Port == "":
		return &port.Roaming{Baud: e.Baud, Trying: trying}
	}
	return &port.Fixed{Name: e.Port, Baud: e.Baud}
}

func (e *exam) failToOpen(err, silence error) {
	check := "port"
	if silence != nil && !errors.Is(silence, errGone) {
		e.pass("port", "a USB serial port opens")
		check = "adapter"
	}
	finding, advice := splitAdvice(err.Error(), `see "linkhold ports"`)
	e.fail(check, finding, advice)
}

// probe asks only what changes nothing, since the adapter may hold a console's seat.
func (e *exam) probe(a *adapter) error {
	answer, err := a.insist(e, tick.CmdStatus, int(bootPatience/probeEvery))
	switch heard := a.heard.Load(); {
	case errors.Is(err, errSilent) && heard > 0:
		return fmt.Errorf("%d bytes came, and no answer was among them", heard)
	case errors.Is(err, errSilent):
		return errors.New("nothing answers on the port")
	case err != nil:
		return fmt.Errorf("STATUS: %w", err)
	}
	if a.found, err = tick.ParseStatus(answer); err != nil {
		return err
	}
	if answer, err = a.insist(e, tick.CmdIdentify, identifyTries); err == nil {
		a.identity, err = tick.ParseIdentity(answer)
	}
	if errors.Is(err, errSilent) || errors.Is(err, errRefused) {
		return nil
	}
	return err
}

// insist repeats a question that goes unanswered. The last try allows for a very slow line.
func (a *adapter) insist(e *exam, word tick.Command, tries int) ([]byte, error) {
	for range tries - 1 {
		if answer, _, err := a.timed(e.ctx, probeEvery, word, nil); !errors.Is(err, errSilent) {
			return answer, err
		}
	}
	answer, _, err := a.timed(e.ctx, answerPatience, word, nil)
	return answer, err
}

func (a *adapter) describe() string {
	who := "a classic adapter, without Linkhold's commands"
	if id := a.identity; !a.classic() {
		who = fmt.Sprintf("%q, id %x, with version %d of Linkhold's commands", id.Name, id.ID, id.Version)
	}
	switch {
	case a.found.InRoom:
		return who + "; a console has a seat through it, which is left alone"
	case a.taken():
		return who + "; a console has a session on it, which is left alone"
	}
	return who
}
