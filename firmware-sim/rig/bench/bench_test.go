package bench

import (
	"flag"
	"testing"
	"testing/synctest"
	"time"

	"github.com/linkhold/linkhold/firmware-sim/rig/internal/stage"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay"
)

var players = flag.Int("players", 16, "how many players the tests of latency have")

const ms = time.Millisecond

// inVirtualTime runs a load against a relay in memory.
func inVirtualTime(t *testing.T, cfg Config) (report Report) {
	synctest.Test(t, func(t *testing.T) {
		settings := relay.DefaultConfig()
		settings.Immediate = cfg.Immediate
		r, err := stage.InMemory(settings)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = r.Stop() }()
		cfg.Relay = r.URL()
		if report, err = newRun(cfg, r.NewHost).measure(t.Context()); err != nil || report.Err() != nil {
			t.Fatal(err, report.Faults)
		}
	})
	return report
}

func roomsOfEight(over transport.Transport) Config {
	return Config{Load: Load{Players: *players, RoomSize: 8, TickHz: 20, WarmUp: 4 * time.Second, Duration: 4 * time.Second}, Game: "bench", Transport: over}
}

func TestTimedDeliveryAddsAtMostFiveMilliseconds(t *testing.T) {
	for _, over := range []transport.Transport{transport.QUIC, transport.WebSocket} {
		t.Run(over.String(), func(t *testing.T) {
			t.Parallel()
			cfg := roomsOfEight(over)
			cfg.Delay, cfg.Jitter = 28*ms, 4*ms
			timed := inVirtualTime(t, cfg)
			cfg.Immediate = true
			immediate := inVirtualTime(t, cfg)
			t.Logf("timed: %v, %.1f Hz; immediate: %v, %.1f Hz", timed.StateLatency, timed.UpdatesPerPeerHz, immediate.StateLatency, immediate.UpdatesPerPeerHz)
			// With nothing added at all, nothing was timed.
			if added := timed.StateLatency.Mean - immediate.StateLatency.Mean; added < 1 || added > 5 || timed.UpdatesPerPeerHz < 18 {
				t.Errorf("it adds %.1f ms, at %.1f updates a second", added, timed.UpdatesPerPeerHz)
			}
		})
	}
}
