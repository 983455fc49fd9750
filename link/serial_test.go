package link_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/linkhold/linkhold/link"
	"github.com/linkhold/linkhold/link/internal/linktest"
	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
)

func TestTickDeadlineIsAPeriodOr50msPlusTheBytes(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		hz, baud int
		exchange time.Duration
		good     bool
	}{
		{20, 0, 16 * ms, true}, // a USB serial driver's latency timer
		{60, 0, 16 * ms, true},
		{60, 0, 50 * ms, true},
		{60, 0, 54 * ms, false},
		{10, 0, 100 * ms, true},
		{10, 0, 104 * ms, false},
		{20, 9600, 200 * ms, true},
		{20, 9600, 240 * ms, false},
	} {
		inWorld(t, func(w world) {
			red := w.connect("red", withConfig(func(cfg *link.Config) { cfg.TickHz, cfg.Baud = c.hz, c.baud }))
			red.adapter.Cable.SetLatency(c.exchange / 2)
			w.Sleep(2 * time.Second)
			// Late answers keep coming, and must not pass for those of later ticks.
			if info := red.Info(); c.good != (info.FailedTicks == 0) || c.good != (info.TickTime == c.exchange) {
				w.Errorf("%+v: got %+v", c, info)
			}
		})
	}
}

func TestSlowDriverCostsNoTickAndStarvesNoCall(t *testing.T) {
	inWorld(t, func(w world) {
		red, blue := w.pair(func(cfg *link.Config, a *linktest.Adapter) {
			cfg.TickHz = 60
			a.Cable.SetLatency(10 * time.Millisecond)
		})
		red.say(numbered(50)...)
		w.Sleep(time.Second)
		wantEqual(w, blue.unreadEvents(), numbered(50)...)
		wantEqual(w, []int{red.Info().FailedTicks, blue.Info().FailedTicks}, 0, 0)
	})
}

func TestRequestIDsRiseFromARandomStart(t *testing.T) {
	inWorld(t, func(w world) {
		starts := map[uint16]bool{}
		for range 4 {
			requests := w.connect("red").adapter.TakeRequests()
			starts[requests[0].ID] = true
			for i, r := range requests {
				wantEqual(w, []uint16{r.ID}, requests[0].ID+uint16(i))
			}
		}
		if len(starts) == 1 {
			w.Error("every client starts with the same id")
		}
	})
}

type portFunc func() (io.ReadWriteCloser, error)

func (f portFunc) Open(context.Context) (io.ReadWriteCloser, error) { return f() }

func TestStuckWriteCountsAsFailedTicks(t *testing.T) {
	inWorld(t, func(w world) {
		stuck, _ := net.Pipe()
		_, err := link.Connect(w.Context(), link.Config{Game: "pong", Port: portFunc(func() (io.ReadWriteCloser, error) { return stuck, nil })})
		w.wantError(err, proto.LinkSilent)
	})
}

// A chatty port hears junk before each answer.
type chatty struct {
	io.ReadWriteCloser
	junk func(request []byte) []byte
	back io.Writer
}

func (c chatty) Write(request []byte) (int, error) {
	if _, err := c.back.Write(c.junk(request)); err != nil {
		return 0, err
	}
	return c.ReadWriteCloser.Write(request)
}

func TestWhatIsNoAnswerIsSkippedAtNoCost(t *testing.T) {
	refusal := func(request []byte, offset uint16, size int) (frame []byte) {
		for r := range new(tick.Deframer).Feed(request) {
			frame = tick.SerialFrame{ID: r.ID + offset, Word: tick.WordRefused, Payload: make([]byte, size)}.Append(nil)
		}
		return frame
	}
	for name, junk := range map[string]func([]byte) []byte{
		"modem probe": func([]byte) []byte { return []byte("AT+GCAP\r\n") },
		"echo":        bytes.Clone,
		"another id":  func(r []byte) []byte { return refusal(r, 1, 0) },
		"over 1 KiB":  func(r []byte) []byte { return refusal(r, 0, tick.MaxSerialFrame) },
		"bad hash":    func(r []byte) []byte { f := refusal(r, 0, 0); f[len(f)-2] ^= 1; return f },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				adapter, end := w.untapped(false)
				red := w.start(adapter, withConfig(func(cfg *link.Config) {
					cfg.Port = portFunc(func() (io.ReadWriteCloser, error) {
						port, err := adapter.Cable.Open(w.Context())
						return chatty{port, junk, end}, err
					})
				}))
				w.room(red.Create(w.Context(), link.RoomOptions{}))
				wantEqual(w, []int{red.Info().FailedTicks}, 0)
			})
		})
	}
}

func TestNoiseCostsOnlyTheExchangeItHits(t *testing.T) {
	inWorld(t, func(w world) {
		red, _ := w.pair()
		for seed := range 100 {
			// The tap has the request by now, so the noise hits its answer and no more.
			red.adapter.SetMishaps(func(linktest.Request) linktest.Mishap {
				red.adapter.Cable.SetNoise(1, uint64(seed))
				red.adapter.SetMishaps(nil)
				time.AfterFunc(time.Millisecond, func() { red.adapter.Cable.SetNoise(0, 0) })
				return linktest.None
			})
			before := red.Info().FailedTicks
			w.Sleep(4 * period)
			if cost := red.Info().FailedTicks - before; cost > 1 {
				w.Fatalf("seed %d cost %d ticks", seed, cost)
			}
		}
		if hit := red.Info().FailedTicks; hit < 90 {
			w.Errorf("the noise hit only %d of 100 ticks", hit)
		}
	})
}

func TestEventsCrossANoisyLineOnceAndInOrder(t *testing.T) {
	inEachDialect(t, func(w world, dialect option) {
		red, blue := w.pair(dialect)
		red.adapter.Cable.SetNoise(0.1, 1)
		blue.adapter.Cable.SetNoise(0.1, 2)
		red.say(numbered(200)...)
		w.Sleep(10 * time.Second)
		wantEqual(w, blue.unreadEvents(), numbered(200)...)
		if red.Info().FailedTicks == 0 {
			w.Error("the noise hit nothing")
		}
	})
}
