package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	firmware "github.com/linkhold/linkhold/firmware-sim"
	"github.com/linkhold/linkhold/proto/tick"
)

const (
	// pollEvery is within the tick rates that a console may have.
	pollEvery = 20 * time.Millisecond
	// relayPatience is for anything that takes a few round trips to the relay.
	relayPatience = 10 * time.Second
	// connectPatience outlasts an adapter's own 30 s of trying.
	connectPatience = 35 * time.Second
)

var commandNames = map[tick.Command]string{
	tick.CmdOpen: "OPEN", tick.CmdClose: "CLOSE", tick.CmdSetState: "SET_STATE", tick.CmdJoin: "JOIN",
	tick.CmdLeaveRoom: "LEAVE_ROOM", tick.CmdRoomInfo: "ROOM_INFO", tick.CmdTick: "TICK", tick.CmdStatus: "STATUS",
	tick.CmdReliableSend: "RELIABLE_SEND", tick.CmdReliableGet: "RELIABLE_GET", tick.CmdIdentify: "IDENTIFY",
	tick.CmdReport: "REPORT", tick.CmdRoster: "ROSTER", tick.CmdExplain: "EXPLAIN", tick.CmdEnter: "ENTER",
	tick.CmdRequest: "REQUEST", tick.CmdDifference: "DIFFERENCE", tick.CmdPlan: "PLAN", tick.CmdWideTick: "WIDE_TICK",
}

func nameOf(word tick.Command) string {
	if command, _ := word.Split(); commandNames[command] != "" {
		return commandNames[command]
	}
	return fmt.Sprintf("the word %08X", uint32(word))
}

// A script is a series of steps that keeps its first error. After that the steps do nothing.
type script struct {
	ctx context.Context
	err error
}

func (s *script) expect(ok bool, format string, args ...any) {
	if !ok && s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *script) pause(d time.Duration) {
	if s.err != nil {
		return
	}
	select {
	case <-time.After(d):
	case <-s.ctx.Done():
		s.err = s.ctx.Err()
	}
}

// poll reports whether done came true in time.
func (s *script) poll(patience time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(patience); s.err == nil && time.Now().Before(deadline); s.pause(pollEvery) {
		if done() {
			return true
		}
	}
	return false
}

func (s *script) await(what string, done func() bool) {
	s.expect(s.poll(relayPatience, done), "waited %v for %s", relayPatience, what)
}

// An exchanger is an adapter: one on a wire, or one in this process.
type exchanger interface {
	exchange(ctx context.Context, word tick.Command, payload []byte) ([]byte, error)
}

type ownAdapter struct{ *firmware.Adapter }

func (a ownAdapter) exchange(_ context.Context, word tick.Command, payload []byte) ([]byte, error) {
	if answer, ok := a.Handle(word, payload); ok {
		return answer, nil
	}
	return nil, errRefused
}

// A console gives an adapter single commands, as steps of a script.
type console struct {
	*script
	to exchanger
	// strict wants the redundant and reserved bytes of a record right too, which parsers pass over.
	strict bool
}

// try is for a command that the adapter may refuse.
func (c console) try(word tick.Command, payload []byte) (answer []byte, accepted bool) {
	if c.err != nil {
		return nil, false
	}
	answer, err := c.to.exchange(c.ctx, word, payload)
	c.expect(err == nil || errors.Is(err, errRefused), "%s: %w", nameOf(word), err)
	return answer, err == nil
}

func (c console) ask(word tick.Command, payload []byte) []byte {
	answer, accepted := c.try(word, payload)
	c.expect(accepted, "%s: %w", nameOf(word), errRefused)
	return answer
}

// do is for a command whose answer is empty.
func (c console) do(word tick.Command, payload []byte) {
	answer := c.ask(word, payload)
	c.expect(!c.strict || len(answer) == 0, "the answer to %s has %d bytes, and should have none", nameOf(word), len(answer))
}

// read asks for a record. A strict console encodes it again, to compare every byte.
func read[T any](c console, word tick.Command, payload []byte, parse func([]byte) (T, error), encode func([]byte, T) []byte) T {
	answer := c.ask(word, payload)
	record, err := parse(answer)
	c.expect(err == nil, "%w", err)
	if c.strict && c.err == nil {
		c.expectPrefix(word, answer, encode(nil, record))
	}
	return record
}

// readRecord is read for a type of package tick, which encodes itself.
func readRecord[T interface{ Append([]byte) []byte }](c console, word tick.Command, payload []byte, parse func([]byte) (T, error)) T {
	return read(c, word, payload, parse, func(b []byte, record T) []byte { return record.Append(b) })
}

func (c console) expectPrefix(word tick.Command, answer, want []byte) {
	for i := range min(len(answer), len(want)) {
		c.expect(answer[i] == want[i], "byte %d of the answer to %s is %02X, and the rest of the record calls for %02X", i, nameOf(word), answer[i], want[i])
	}
}

func (c console) status() tick.Status { return readRecord(c, tick.CmdStatus, nil, tick.ParseStatus) }
func (c console) report() tick.Report { return readRecord(c, tick.CmdReport, nil, tick.ParseReport) }
func (c console) roster() tick.Roster { return readRecord(c, tick.CmdRoster, nil, tick.ParseRoster) }
func (c console) roomInfo() tick.RoomInfo {
	return readRecord(c, tick.CmdRoomInfo, nil, tick.ParseRoomInfo)
}

func (c console) explain() string { return string(bytes.ToValidUTF8(c.ask(tick.CmdExplain, nil), nil)) }

func (c console) open(game string) { c.do(tick.CmdOpen, tick.Open{Game: game}.Append(nil)) }

// settle waits for the outcome of an OPEN. A small processor may be deaf during its handshake.
func (c console) settle(patience time.Duration) (standing tick.Connection) {
	standing = tick.Connecting
	c.poll(patience, func() bool {
		if status := c.status(); c.err == nil {
			standing = status.Connection
		} else if errors.Is(c.err, errSilent) {
			c.err = nil
		}
		return standing != tick.Connecting
	})
	return standing
}

// hangUp ends the doctor's session, even after an error or an interrupt.
func (c console) hangUp() {
	// If this fails, the adapter ends the session itself after a minute.
	_, _ = c.to.exchange(context.WithoutCancel(c.ctx), tick.CmdClose, nil)
}
