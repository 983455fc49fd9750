package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/linkhold/linkhold/proto/tick"
)

const (
	// tickPatience is how long a console waits for an answer, besides the bytes' time on the line.
	tickPatience = 50 * time.Millisecond
	// answerPatience is the silence after which a console shows that it is reconnecting.
	answerPatience = tick.ReconnectingAfter * tickPatience
)

var (
	errSilent  = errors.New("no answer came")
	errRefused = errors.New("the adapter refused it")
	errGone    = errors.New("the port is gone")
)

// A wire owns an open port. Unlike a console's line, it can send what is no
// frame, and shows every frame that comes back.
type wire struct {
	port io.ReadWriteCloser
	baud int
	id   uint16
	// slowest is the longest that an answer has taken, less its time on the line.
	slowest time.Duration

	outgoing chan []byte
	frames   chan arrival
	heard    atomic.Int64 // bytes
	alive    context.Context
	end      context.CancelCauseFunc
	workers  sync.WaitGroup
}

// An arrival is a frame, and whether it had an opening zero of its own.
type arrival struct {
	tick.SerialFrame
	opened bool
}

func newWire(port io.ReadWriteCloser, baud int) *wire {
	w := &wire{port: port, baud: baud, id: uint16(rand.Uint32()), outgoing: make(chan []byte), frames: make(chan arrival, 16)}
	w.alive, w.end = context.WithCancelCause(context.Background())
	w.workers.Go(func() { w.end(w.listen()) })
	w.workers.Go(func() { w.end(w.speak()) })
	return w
}

func (w *wire) close() {
	w.end(nil)
	w.port.Close()
	w.workers.Wait()
}

func (w *wire) listen() (err error) {
	var (
		deframer tick.Deframer
		zeros    int // since the last frame ended
	)
	for chunk := make([]byte, tick.MaxSerialFrame); err == nil && w.alive.Err() == nil; {
		var n int
		n, err = w.port.Read(chunk)
		w.heard.Add(int64(n))
		for i, b := range chunk[:n] {
			if b == 0 {
				zeros++
			}
			for frame := range deframer.Feed(chunk[i : i+1]) {
				w.deliver(arrival{frame, zeros > 1})
				zeros = 0
			}
		}
	}
	return err
}

func (w *wire) deliver(a arrival) {
	select {
	case w.frames <- a:
	case <-w.alive.Done():
	}
}

// speak has a goroutine to itself because a write to a stuck port never returns.
func (w *wire) speak() (err error) {
	for err == nil {
		select {
		case b := <-w.outgoing:
			_, err = w.port.Write(b)
		case <-w.alive.Done():
			return nil
		}
	}
	return err
}

func (w *wire) request(word tick.Command, payload []byte) tick.SerialFrame {
	w.id++
	return tick.SerialFrame{ID: w.id, Word: uint32(word), Payload: payload}
}

// converse writes each piece by itself, and returns the frames that come, up to the one with that id.
func (w *wire) converse(ctx context.Context, patience time.Duration, id uint16, pieces ...[]byte) (got []arrival, err error) {
	size := tick.MaxSerialFrame // for the answer
	for _, piece := range pieces {
		size += len(piece)
	}
	deadline := time.After(patience + w.timeOnLine(size))
	for len(got) == 0 || got[len(got)-1].ID != id {
		outgoing, next := w.outgoing, []byte(nil)
		if len(pieces) == 0 {
			outgoing = nil
		} else {
			next = pieces[0]
		}
		select {
		case outgoing <- next:
			pieces = pieces[1:]
		case frame := <-w.frames:
			got = append(got, frame)
		case <-deadline:
			return got, errSilent
		case <-w.alive.Done():
			return got, fmt.Errorf("%w (%w)", errGone, context.Cause(w.alive))
		case <-ctx.Done():
			return got, ctx.Err()
		}
	}
	return got, nil
}

// timed makes one exchange. Its delay leaves out the time that the bytes need at this speed.
func (w *wire) timed(ctx context.Context, patience time.Duration, word tick.Command, payload []byte) (answer []byte, delay time.Duration, err error) {
	request, start := w.request(word, payload), time.Now()
	sent := request.Append(nil)
	got, err := w.converse(ctx, patience, request.ID, sent)
	if err != nil {
		return nil, 0, err
	}
	frame := got[len(got)-1]
	delay = max(time.Since(start)-w.timeOnLine(len(sent)+len(frame.Append(nil))), 0)
	switch frame.Word {
	case tick.WordDone:
		return frame.Payload, delay, nil
	case tick.WordRefused:
		return nil, delay, errRefused
	}
	return nil, delay, fmt.Errorf("the answer's word is %08X, not %08X or %08X", frame.Word, tick.WordDone, tick.WordRefused)
}

func (w *wire) exchange(ctx context.Context, word tick.Command, payload []byte) ([]byte, error) {
	answer, delay, err := w.timed(ctx, answerPatience, word, payload)
	if errors.Is(err, errSilent) {
		delay = answerPatience
	}
	w.slowest = max(w.slowest, delay)
	return answer, err
}

func (w *wire) timeOnLine(bytes int) time.Duration {
	const bitsPerByte = 10
	return time.Duration(bytes*bitsPerByte) * time.Second / time.Duration(w.baud)
}
