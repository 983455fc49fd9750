package tick_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/linkhold/linkhold/proto/tick"
)

func message(size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(size + i)
	}
	return b
}

func assemble(a *tick.Assembler, generation uint32, fragments ...tick.Fragment) (messages [][]byte) {
	for _, f := range fragments {
		if m := a.Add(generation, &f); m != nil {
			messages = append(messages, m)
		}
	}
	return messages
}

func TestEverySizeOfMessageIsRebuilt(t *testing.T) {
	var a tick.Assembler
	seq := uint16(65400)
	for size := 1; size <= tick.MaxMessage; size++ {
		seq = tick.NextSeq(seq)
		if got := assemble(&a, 1, tick.Split(seq, message(size))...); len(got) != 1 || !bytes.Equal(got[0], message(size)) {
			t.Fatalf("%d bytes come back as %v", size, got)
		}
	}
}

func TestOnlyWholeMessagesArePassedOnAndOnlyOnce(t *testing.T) {
	f, next := tick.Split(1, message(150)), tick.Split(2, message(150))
	for name, c := range map[string]struct {
		fragments []tick.Fragment
		want      int
	}{
		"repeats":        {[]tick.Fragment{f[0], f[0], f[1], f[1], f[2], f[2]}, 1},
		"empty between":  {[]tick.Fragment{f[0], {}, f[1], f[2]}, 1},
		"a hole":         {[]tick.Fragment{f[0], f[2]}, 0},
		"no start":       {[]tick.Fragment{f[1], f[2]}, 0},
		"two halves":     {[]tick.Fragment{f[0], f[1], next[2]}, 0},
		"after a broken": {slices.Concat(f[:2], next), 1},
	} {
		if got := assemble(new(tick.Assembler), 1, c.fragments...); len(got) != c.want {
			t.Errorf("%s: %d messages, want %d", name, len(got), c.want)
		}
	}
	var a tick.Assembler
	if assemble(&a, 1, f[0]); assemble(&a, 2, f[1], f[2]) != nil {
		t.Error("a message was made of two generations' fragments")
	}
}

func FuzzAssembler(f *testing.F) {
	two := tick.Split(1, message(61))
	f.Add(slices.Concat(two[0][:], two[1][:]))
	f.Fuzz(func(t *testing.T, b []byte) {
		var a tick.Assembler
		for chunk := range slices.Chunk(b, len(tick.Fragment{})) {
			fragment, _ := tick.ParseWideTick(chunk)
			if m := a.Add(1, &fragment); m != nil && len(tick.Split(1, m)) != fragment.Count() {
				t.Fatalf("%d bytes from %d fragments", len(m), fragment.Count())
			}
		}
	})
}
