package tick_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/linkhold/linkhold/proto/tick"
)

func deframe(stream []byte, chunkSize int) (frames []tick.SerialFrame) {
	var d tick.Deframer
	for chunk := range slices.Chunk(stream, chunkSize) {
		frames = slices.AppendSeq(frames, d.Feed(chunk))
	}
	return frames
}

func TestEverySizeUpToTheLimitCrossesTheLine(t *testing.T) {
	const largest = tick.MaxSerialFrame - 10
	for _, fill := range []byte{0, 0xFF} {
		for size := range largest + 2 {
			payload := bytes.Repeat([]byte{fill}, size)
			got := deframe(tick.SerialFrame{ID: 0x0101, Word: tick.WordRefused, Payload: payload}.Append(nil), 7)
			if crossed := len(got) == 1 && bytes.Equal(got[0].Payload, payload); crossed != (size <= largest) {
				t.Fatalf("%d bytes of %#x: crossed is %v", size, fill, crossed)
			}
		}
	}
}

func TestAFlippedBitCostsOnlyItsFrame(t *testing.T) {
	first := tick.SerialFrame{ID: 1, Word: 2, Payload: hi}.Append(nil)
	for bit := 8; bit < 8*len(first)-8; bit++ {
		stream := tick.SerialFrame{ID: 2}.Append(slices.Clone(first))
		stream[bit/8] ^= 1 << (bit % 8)
		if got := deframe(stream, 1); len(got) != 1 || got[0].ID != 2 {
			t.Fatalf("bit %d: got %+v", bit, got)
		}
	}
}

func FuzzAFrameSurvivesAnyNoiseBeforeIt(f *testing.F) {
	f.Add([]byte("rst:0x1 (POWERON_RESET)\r\nAT+GCAP\r"), hi)
	f.Add(bytes.Repeat([]byte{0xFF}, 5000), []byte{})
	f.Fuzz(func(t *testing.T, noise, payload []byte) {
		payload = payload[:min(len(payload), 1000)]
		got := deframe(tick.SerialFrame{ID: 9, Payload: payload}.Append(slices.Clone(noise)), 100)
		if len(got) == 0 || !bytes.Equal(got[len(got)-1].Payload, payload) {
			t.Fatalf("got %+v", got)
		}
	})
}
