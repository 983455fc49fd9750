package firmware

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/proto/tick"
	"github.com/linkhold/linkhold/proto/transport"
)

// A cable is the console's end of a served port.
type cable struct {
	net.Conn
	served chan error
}

// shortWriter takes a few bytes at a time, as a busy driver does.
type shortWriter struct{ net.Conn }

func (w shortWriter) Write(b []byte) (int, error) { return w.Conn.Write(b[:min(len(b), 7)]) }

func (b *bench) plugIn(ctx context.Context) cable {
	near, far := net.Pipe()
	c := cable{near, make(chan error, 1)}
	go func() { c.served <- b.ServeSerial(ctx, shortWriter{far}) }()
	settle()
	return c
}

func (c cable) ask(id uint16, word tick.Command, payload ...byte) {
	must(c.Write(tick.SerialFrame{ID: id, Word: uint32(word), Payload: payload}.Append(nil)))
}

func (c cable) listen(d time.Duration) []byte {
	_ = c.SetReadDeadline(time.Now().Add(d))
	heard, _ := io.ReadAll(c)
	return heard
}

func done(id uint16, payload ...byte) []byte {
	return tick.SerialFrame{ID: id, Word: tick.WordDone, Payload: payload}.Append(nil)
}

func TestSerialAnswersEveryIntactRequestAndSkipsNoise(t *testing.T) {
	onBench(t, Config{}, func(b *bench) {
		c := b.plugIn(b.Context())
		damaged := tick.SerialFrame{ID: 1, Word: uint32(tick.CmdStatus)}.Append(nil)
		damaged[2] ^= 4
		must(c.Write(append(bytes.Repeat([]byte("AT\r\n"), 600), damaged...)))
		c.ask(2, tick.CmdStatus)
		b.equal("the answer", c.listen(ms), done(2, b.do(tick.CmdStatus)...))
		c.ask(3, 0x030)
		b.equal("the refusal", c.listen(ms), tick.SerialFrame{ID: 3, Word: tick.WordRefused}.Append(nil))
	})
}

func TestServeSerialEndsWithItsPortItsContextOrTheAdapter(t *testing.T) {
	inRoom(t, func(b *bench) {
		c := b.plugIn(b.Context())
		c.Close()
		b.equal("the end by unplugging", <-c.served, io.EOF)
		b.is(tick.Connected, proto.NoReason)

		ctx, cancel := context.WithCancel(b.Context())
		c = b.plugIn(ctx)
		c.ask(1, tick.CmdStatus) // and nobody reads the answer
		settle()
		cancel()
		b.equal("the end by cancelling", <-c.served, nil)

		c = b.plugIn(b.Context())
		b.Close()
		b.equal("the end by closing", <-c.served, nil)
	})
}

func TestRebootOnOpenPrintsABootLogAndThenAnswers(t *testing.T) {
	onBench(t, Config{RebootOnOpen: true}, func(b *bench) {
		c := b.plugIn(b.Context())
		for range 2 {
			before := b.Report().BootID
			c.ask(1, tick.CmdClose)
			b.equal("what came", string(c.listen(bootTime)), bootLog)
			c.ask(2, tick.CmdClose)
			b.equal("what came", c.listen(portSilence), done(2))
			b.equal("a new boot id", b.Report().BootID != before, true)
		}
	})
}

func TestHandshakeStallsThePort(t *testing.T) {
	onBench(t, Config{HandshakeStall: 3 * time.Second}, func(b *bench) {
		c := b.plugIn(b.Context())
		b.open()
		time.Sleep(100 * ms)
		c.ask(1, tick.CmdLeaveRoom)
		b.equal("what came during the stall", string(c.listen(2800*ms)), "")
		b.equal("what came after", c.listen(200*ms), done(1))
		b.is(tick.Connected, proto.NoReason)
		b.equal("attempts", len(b.takeDials()), 1)
	})
}

func TestPTYServesOneConsoleAfterAnother(t *testing.T) {
	pty, err := OpenPTY()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	adapter := must(New(Config{Relay: transport.URL{Addr: relayAddr}}))
	served := make(chan error, 1)
	go func() { served <- adapter.ServeSerial(t.Context(), pty) }()

	// A terminal that is not raw would change or act on each of these bytes.
	for _, id := range []uint16{'\r', '\n', 0x03, 0x13} {
		console := must(os.OpenFile(pty.Path(), os.O_RDWR|syscall.O_NOCTTY, 0))
		must(console.Write(tick.SerialFrame{ID: id, Word: uint32(tick.CmdClose)}.Append(nil)))
		got := make([]byte, len(done(id)))
		must(io.ReadFull(console, got))
		if console.Close(); !bytes.Equal(got, done(id)) {
			t.Errorf("request %#x was answered with %x", id, got)
		}
	}
	adapter.Close()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
