package firmware

import (
	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

// Handle carries out one command and never waits for the network. It refuses
// an unknown word, a wrong payload, a new event or request while one is
// pending, and a read of a plan or difference that is not there. The payload
// of CmdReliableGet is a receipt, as on a serial line.
func (a *Adapter) Handle(word tick.Command, payload []byte) (answer []byte, ok bool) {
	command, argument := word.Split()
	a.input(func() {
		if len(payload) > 0 {
			answer, ok = a.handlePayload(command, payload)
		} else {
			answer, ok = a.handleWord(command, argument)
		}
		if ok {
			a.lastCommand, a.justOpened = a.now, command == tick.CmdOpen
		}
	})
	return answer, ok
}

func (a *Adapter) handleWord(command tick.Command, argument uint8) (answer []byte, ok bool) {
	switch s := a.session; command {
	case tick.CmdClose:
		s.leave(proto.Left)
		a.session = &session{adapter: a}
	case tick.CmdSetState:
		s.wish = stateWish{set: true, playing: argument == 1}
	case tick.CmdLeaveRoom:
		s.leaveRoom()
	case tick.CmdRoomInfo:
		answer = s.room.info().Append(nil)
	case tick.CmdStatus:
		answer, s.untold = s.report().Status.Append(nil), proto.NoReason
	case tick.CmdIdentify:
		answer = tick.Identity{Version: tick.LinkVersion, BootID: a.bootID, ID: a.config.Identity.ID, Name: a.config.Name}.Append(nil)
	case tick.CmdReport:
		answer = s.tell().Append(nil)
	case tick.CmdRoster:
		answer = s.room.roster(a.revision, a.now).Append(nil)
	case tick.CmdExplain:
		answer = []byte(s.explain())
	case tick.CmdDifference:
		if int(argument) >= len(s.differences) {
			return nil, false
		}
		answer = tick.AppendDifference(nil, s.differences[argument])
	case tick.CmdPlan:
		if s.plan == nil {
			return nil, false
		}
		answer = tick.AppendPlan(nil, *s.plan)
	default:
		return nil, false
	}
	return answer, true
}

func (a *Adapter) handlePayload(command tick.Command, payload []byte) (answer []byte, ok bool) {
	switch s := a.session; command {
	case tick.CmdOpen:
		return carryOut(tick.ParseOpen, payload, a.open)
	case tick.CmdJoin:
		return carryOut(tick.ParseJoin, payload, s.acceptJoin)
	case tick.CmdEnter:
		return carryOut(tick.ParseEnter, payload, s.acceptJoin)
	case tick.CmdTick:
		return carryOut(tick.ParseTick, payload, s.tick)
	case tick.CmdWideTick:
		return carryOut(tick.ParseWideTick, payload, s.wideTick)
	case tick.CmdReliableSend:
		return carryOut(tick.ParseSend, payload, s.acceptEvent)
	case tick.CmdReliableGet:
		return carryOut(tick.ParseReceipt, payload, s.nextEvent)
	case tick.CmdRequest:
		return carryOut(tick.ParseRequest, payload, s.acceptRequest)
	}
	return nil, false
}

func carryOut[T any](parse func([]byte) (T, error), payload []byte, act func(T) ([]byte, bool)) ([]byte, bool) {
	record, err := parse(payload)
	if err != nil {
		return nil, false
	}
	return act(record)
}

func (a *Adapter) open(o tick.Open) ([]byte, bool) {
	if repeated := a.justOpened && a.session.game == o.Game && a.session.active(); !repeated {
		a.session.leave(proto.ConsoleReset)
		a.session = a.newSession(o.Game)
	}
	return nil, true
}

// tell is the report for a console. It shows a recovery that fell between two of them, so that the game learns of each.
func (s *session) tell() tick.Report {
	report := s.report()
	if s.untold != proto.NoReason && s.status == tick.Connected {
		report.Connection, report.Reason = tick.Connecting, s.untold
	}
	s.untold = proto.NoReason
	return report
}

func (s *session) report() tick.Report {
	report := tick.Report{
		Status: tick.Status{
			Connection:    s.status,
			Master:        proto.NoSlot,
			Delivery:      s.event.delivery,
			Operation:     s.event.number,
			EventsWaiting: s.inbox.waiting(),
			JoinError:     s.joinError,
			JoinPending:   s.join != nil,
			LeavePending:  s.leaving,
		},
		BootID:          s.adapter.bootID,
		Revision:        s.adapter.revision,
		RelayVersion:    s.version,
		Stage:           s.stage(),
		Reason:          s.reason,
		JoinRefusal:     s.joinRefusal,
		Request:         s.request.number,
		RequestDelivery: s.request.delivery,
		RequestRefusal:  s.request.refusal,
		Differences:     uint8(len(s.differences)),
		PlanOffered:     s.plan != nil,
	}
	if s.room != nil {
		s.room.fillIn(&report.Status)
	}
	if s.up != nil {
		report.Carrier, report.RoundTrip = s.up.carrier(), s.up.roundTrip
	}
	return report
}
