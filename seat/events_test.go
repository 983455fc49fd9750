package seat_test

import (
	"testing"
	"time"

	"github.com/linkhold/linkhold/seat"
)

func backlog(n int) option { return func(r *seat.Rules, _ *seat.Setup) { r.Backlog = n } }

func unforgiving(r *seat.Rules, _ *seat.Setup) { r.Unforgiving = true }

func TestEventsGoOutOneAtATimeInAdmissionOrder(t *testing.T) {
	newTable(t, "red blue green").
		send("red", 65535, "a").send("green", 9, "b").send("red", 0, "c").expectOf("blue:", "blue: event a from 101").
		ack("blue").expect("blue: event b from 103").
		wait(500*time.Millisecond).expectOf("blue:", "blue: event b from 103").
		ack("blue").expect("blue: event c from 101").
		ack("blue").ack("blue").wait(time.Second).expectOf("blue:")
}

func TestARepeatIsAcknowledgedAndNotAdmittedAgain(t *testing.T) {
	newTable(t, "red blue").
		send("red", 0, "a").expect("red: admitted 0", "blue: event a from 101").
		ack("blue").send("red", 0, "a").expect("red: admitted 0").
		restart().resume("red").resume("blue").skip().
		send("red", 0, "a").expect("red: admitted 0")
}

func TestAnEventGoesToWhoeverHadASeatWhenItWasAdmitted(t *testing.T) {
	newTable(t, "red blue").
		drop("blue").send("red", 1, "a").leave("red").skip().
		join("green").expectOf("event").
		resume("blue").expectOf("event", "blue: event a from 101")
}

func TestTenUnansweredAttemptsStallASeat(t *testing.T) {
	newTable(t, "red blue").
		send("blue", 1, "a").skip().
		wait(5*time.Second-instant).expectOf("blue:").
		wait(instant).expectOf("blue:", "blue: red away in slot 0 as 101", "blue: master 1").
		send("red", 1, "b").expect("red: admitted 1", "blue: event b from 101").
		ack("red").expect("blue: red present in slot 0 as 101")
}

func TestResumingDoesNotRenewAStall(t *testing.T) {
	tb := newTable(t, "red blue").send("red", 1, "a").wait(5 * time.Second).skip()
	for range 29 {
		tb.wait(time.Second).drop("blue").resume("blue")
	}
	tb.expectOf("red:").
		wait(time.Second).expectOf("e: e", "blue: event a from 101", "blue: error 10")
}

func TestAStalledSeatThatResumesIsAwayForItsStallAgain(t *testing.T) {
	newTable(t, "red blue").detailed().send("red", 1, "a").wait(6*time.Second).skip().
		drop("blue").resume("blue").
		expectOf("red:", "red: detail of 1 timeout for 29s", "red: detail of 1 stalled for 29s")
}

func TestResumingOftenDoesNotPutOffAStall(t *testing.T) {
	tb := newTable(t, "red blue").send("red", 1, "a")
	for range 40 {
		tb.wait(time.Second).drop("blue").resume("blue")
	}
	tb.expectOf("gone", "red: blue gone in slot 1 as 102")
}

func TestAFullBacklogRemovesTheAwaySeatFurthestBehind(t *testing.T) {
	newTable(t, "red blue green", backlog(2)).
		drop("blue").send("red", 1, "a").ack("green").drop("green").send("red", 2, "b").skip().
		send("red", 3, "c").expect("red: blue gone in slot 1 as 102", "red: admitted 3").
		resume("green").ack("green").expectOf("event", "green: event b from 101", "green: event c from 101")
}

func TestAFullBacklogWaitsForAPresentSeat(t *testing.T) {
	newTable(t, "red blue green", backlog(2)).
		drop("green").send("red", 1, "a").send("red", 2, "b").skip().
		send("red", 3, "c").expect().
		ack("blue").send("red", 3, "c").expectOf("red:", "red: green gone in slot 2 as 103", "red: admitted 3")
}

func TestAFullBacklogNeverRemovesTheSender(t *testing.T) {
	newTable(t, "red blue", backlog(1)).
		send("red", 1, "a").wait(5*time.Second).skip().
		send("blue", 1, "b").expect().
		send("red", 2, "c").expectOf("blue:", "blue: error 10", "blue: closed")
}

func TestUnforgivingRulesTakeSeats(t *testing.T) {
	newTable(t, "red blue", unforgiving).
		send("red", 1, "a").wait(5*time.Second-instant).skip().
		wait(instant).expect("blue: error 10", "blue: closed", "red: blue gone in slot 1 as 102")
	newTable(t, "red blue", unforgiving, backlog(1)).
		send("red", 1, "a").skip().
		send("red", 2, "b").expectOf("red:", "red: error 10", "red: closed")
}
