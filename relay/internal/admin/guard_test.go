package admin

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestALoginCodeLastsTwoMinutesAndOnlyTheLatestAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l logins
		codes := make([]string, maxLogins+1)
		for i := range codes {
			codes[i] = l.add()
		}
		time.Sleep(2*time.Minute - time.Second)
		if l.use(codes[0]) || !l.use(codes[1]) {
			t.Error("the oldest code did not make way, or the next did too")
		}
		if time.Sleep(time.Second); l.use(codes[2]) {
			t.Error("an old code works")
		}
	})
}
