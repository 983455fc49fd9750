package cluster

import (
	"bytes"
	"testing"
)

func FuzzRecordsAreAPrefixOfTheirMessage(f *testing.F) {
	two := record{2, kindState, 1, nil}.append(record{1, kindFrame, 7, []byte("frame")}.append(nil))
	f.Add(two)
	f.Add(two[:len(two)-1])
	f.Fuzz(func(t *testing.T, message []byte) {
		var again []byte
		for r := range records(message) {
			again = r.append(again)
		}
		if !bytes.HasPrefix(message, again) {
			t.Fatalf("%x became %x", message, again)
		}
	})
}
