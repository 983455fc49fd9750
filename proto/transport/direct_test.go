package transport

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
)

func directPair(t *testing.T) (one, other net.Conn) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	one, other = direct(must(net.Dial("tcp", listener.Addr().String()))), direct(must(listener.Accept()))
	t.Cleanup(func() {
		one.Close()
		other.Close()
	})
	return one, other
}

func TestDirectCarriesMoreThanTheSocketHoldsAndThenEnds(t *testing.T) {
	one, other := directPair(t)
	sent := bytes.Repeat([]byte("0123456789abc"), 1<<20)
	go func() {
		_, _ = one.Write(sent)
		one.Close()
	}()
	if got, err := io.ReadAll(other); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d of %d bytes, and %v", len(got), len(sent), err)
	}
}

func TestClosingADirectConnectionEndsItsCalls(t *testing.T) {
	one, _ := directPair(t)
	ended := make(chan error)
	for _, call := range []func([]byte) (int, error){one.Read, one.Write} {
		go func() {
			_, err := call(make([]byte, 64<<20))
			ended <- err
		}()
	}
	one.Close()
	for range 2 {
		if err := <-ended; !errors.Is(err, net.ErrClosed) {
			t.Errorf("a call ended with %v", err)
		}
	}
}
