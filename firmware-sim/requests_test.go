package firmware

import (
	"testing"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

func (b *bench) request(number uint32, q proto.Request) {
	b.Helper()
	b.do(tick.CmdRequest, tick.Request{Number: number, Request: q}.Append(nil)...)
}

func (b *bench) answered(refusal proto.Reason) {
	b.Helper()
	r := b.Report()
	b.equal("the request", []any{r.RequestDelivery, r.RequestRefusal}, []any{tick.Delivered, refusal})
}

func TestOneRequestIsInFlightAndIsRepeatedAfterAResume(t *testing.T) {
	inRoom(t, func(b *bench) {
		kick := proto.Request{Seq: 1, Kind: proto.Kick, Slot: 1, Subject: blueGeneration}
		b.request(1, kick)
		b.request(1, kick)
		b.refuses(tick.CmdRequest, tick.Request{Number: 2, Request: kick}.Append(nil)...)
		b.hears(kick)
		b.drop()
		b.resumeSeat()
		b.hears(kick, proto.Idle{})
		b.say(proto.Answer{Seq: 9}, proto.Answer{Seq: 1, Refusal: proto.NotMaster})
		b.answered(proto.NotMaster)
	})
}

func TestOnlyForgetWorksWithoutASeat(t *testing.T) {
	inLobby(t, func(b *bench) {
		b.request(1, proto.Request{Kind: proto.Save})
		b.answered(proto.NotSeated)
		b.request(2, proto.Request{Kind: proto.Forget})
		b.hears(proto.Request{Seq: 2, Kind: proto.Forget})
		b.say(proto.Answer{Seq: 2})
		b.answered(proto.NoReason)
	})
}

func TestPlanWithoutASeatEndsTheJoinAndIsAppliedLocally(t *testing.T) {
	inLobby(t, func(b *bench) {
		plan := proto.Plan{Slot: proto.NoSlot, NoSeat: proto.RoomClosed, Epoch: 3, Data: []byte("hp=3")}
		b.enter(restore)
		b.hears(restore)
		b.say(plan)
		b.equal("the status", b.status(), lobbyOnly)
		b.equal("the plan", must(tick.ParsePlan(b.do(tick.CmdPlan))), plan)
		b.request(1, proto.Request{Kind: proto.Applied, Subject: 2})
		b.answered(proto.StaleEpoch)
		b.request(2, proto.Request{Kind: proto.Applied, Subject: 3})
		b.answered(proto.NoReason)
		b.hears()
		b.refuses(tick.CmdPlan)
	})
}

func TestWhatEndsTheOfferOfAPlan(t *testing.T) {
	plan := proto.Plan{Data: []byte("hp=3")}
	for name, end := range map[string]func(*bench){
		"applied": func(b *bench) {
			b.request(1, proto.Request{Kind: proto.Applied})
			b.equal("offered until the answer", b.Report().PlanOffered, true)
			b.say(proto.Answer{Seq: 1})
		},
		"a roster without it": func(b *bench) {
			b.drop()
			b.resumeSeat()
		},
		"a new epoch": func(b *bench) { b.say(proto.RoomDetail{Epoch: 1}) },
		"leaving":     func(b *bench) { b.do(tick.CmdLeaveRoom) },
	} {
		t.Run(name, func(t *testing.T) {
			inLobby(t, func(b *bench) {
				b.enter(restore)
				b.say(roster(plan)...)
				b.drop()
				b.resumeSeat(plan)
				b.equal("the plan", must(tick.ParsePlan(b.do(tick.CmdPlan))), plan)
				end(b)
				b.equal("offered", b.Report().PlanOffered, false)
			})
		})
	}
}
