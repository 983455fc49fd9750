package transport

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/linkhold/linkhold/proto"
)

// lagBy plays a process that takes so long to get through its work.
func (w *world) lagBy(lag time.Duration) {
	w.listener.throttle.giveWay = func() { time.Sleep(lag) }
}

// dialAtOnce returns how many of n got a connection.
func (w *world) dialAtOnce(n int) int {
	var connected atomic.Int32
	var all sync.WaitGroup
	for range n {
		all.Go(func() {
			conn, err := Dial(w.Context(), w.dial)
			if err == nil {
				serve(w, conn)
				connected.Add(1)
			} else if !errors.Is(err, proto.Unreachable) {
				w.Errorf("a dial failed with %v", err)
			}
		})
	}
	all.Wait()
	return int(connected.Load())
}

func TestABurstWaitsItsTurnOnARelayThatKeepsUp(t *testing.T) {
	onBothCarriers(t, func(w *world) {
		w.lagBy(100 * time.Millisecond)
		start := time.Now()
		connected := w.dialAtOnce(3 * startsAtOnce)
		if took := time.Since(start).Round(100 * time.Millisecond); connected != 3*startsAtOnce || took != 200*time.Millisecond || w.listener.Shed() != 0 {
			w.Errorf("%d connected in %v, and %d were shed", connected, took, w.listener.Shed())
		}
	})
}

func TestARelayThatIsBehindShedsNewcomersUntilItHasCaughtUp(t *testing.T) {
	onBothCarriers(t, func(w *world) {
		established, relay := w.connect()
		time.Sleep(time.Second)
		w.lagBy(time.Minute)
		if connected := w.dialAtOnce(startsAtOnce + 1); connected != startsAtOnce || w.listener.Shed() == 0 {
			w.Errorf("%d connected, and %d were shed", connected, w.listener.Shed())
		}
		start := time.Now()
		if connected := w.dialAtOnce(1); connected != 0 || time.Since(start) > 0 {
			w.Errorf("with no patience left, %d connected after %v", connected, time.Since(start))
		}
		established.Send(proto.Leave{})
		w.expect(relay, proto.Leave{})

		time.Sleep(time.Minute)
		w.lagBy(100 * time.Millisecond)
		if connected := w.dialAtOnce(3 * startsAtOnce); connected != 3*startsAtOnce {
			w.Errorf("afterwards only %d connected", connected)
		}
	})
}
