package tick

import (
	"math"

	"github.com/linkhold/linkhold/proto"
)

// Sizes of the text fields, each with room for a NUL.
const (
	keyField    = proto.MaxGameKey + 1
	codeField   = 8
	paramsField = proto.MaxParams + 1
	nameField   = proto.MaxName + 1
	buildField  = proto.MaxBuildName + 1
)

const openMode = 1

// Open is the payload of CmdOpen.
type Open struct {
	// Game is the game key: 1 to proto.MaxGameKey bytes.
	Game string
}

// Append adds the record to b.
func (o Open) Append(b []byte) []byte {
	return appendField(appendU32(appendU32(b, openMode), uint32(len(o.Game))), o.Game, keyField)
}

// ParseOpen is the inverse of Open.Append.
func ParseOpen(b []byte) (Open, error) {
	r := read("OPEN", b)
	if mode := r.u32(); mode != openMode {
		r.fail("the mode is %d, not %d", mode, openMode)
	}
	size := r.within(1, proto.MaxGameKey, "the key's length")
	r.take(3)
	return finish(r, Open{Game: string(r.take(keyField)[:size])})
}

// AppendJoin adds the payload of CmdJoin to b. It cannot carry j.Terms.
func AppendJoin(b []byte, j proto.Join) []byte {
	b = append(appendU32(b, uint32(j.Players)), uint8(j.Mode), bit(j.Public), uint8(len(j.Code)), uint8(len(j.Params)))
	return appendField(appendField(b, j.Code, codeField), j.Params, paramsField)
}

// ParseJoin is the inverse of AppendJoin.
func ParseJoin(b []byte) (proto.Join, error) {
	r := read("JOIN", b)
	return finish(r, r.join(proto.ModeMatch))
}

func (r *reader) join(lastMode proto.JoinMode) proto.Join {
	j := proto.Join{
		Players: uint8(min(r.u32(), math.MaxUint8)),
		Mode:    proto.JoinMode(r.within(0, uint8(lastMode), "the mode")),
		Public:  r.flag(),
	}
	if j.Mode == proto.ModeResume {
		r.fail("only the adapter resumes")
	}
	code, params := r.within(0, codeField, "the code's length"), r.within(0, proto.MaxParams, "the params' length")
	j.Code, j.Params = string(r.take(codeField)[:code]), string(r.take(paramsField)[:params])
	return j
}

// AppendEnter adds the payload of CmdEnter to b: a join, which may be a restore, with its Terms.
func AppendEnter(b []byte, j proto.Join) []byte {
	terms := j.Terms
	if terms == nil {
		terms = new(proto.Terms)
	}
	b = appendU16(AppendJoin(b, j), terms.HoldSeconds())
	b = append(b, bit(terms.Relaxed), uint8(len(terms.Build.Types)))
	b = appendField(b, terms.Build.Version, buildField)
	for _, t := range terms.Build.Types {
		b = appendU32(appendField(b, t.Name, buildField), t.Hash)
	}
	return b
}

// ParseEnter is the inverse of AppendEnter.
func ParseEnter(b []byte) (proto.Join, error) {
	r := read("ENTER", b)
	j := r.join(proto.ModeRestore)
	j.Terms = new(proto.Terms)
	j.Terms.SetHoldSeconds(r.u16())
	j.Terms.Relaxed = r.flag()
	count := r.within(0, proto.MaxBuildTypes, "the count of types")
	build := proto.Build{Version: r.text(buildField)}
	for range count {
		build.Types = append(build.Types, proto.MessageType{Name: r.text(buildField), Hash: r.u32()})
	}
	if err := build.Check(); err != nil {
		r.fail("%v", err)
	}
	j.Terms.Build = build
	return finish(r, j)
}

// AppendDifference adds the answer to CmdDifference to b.
func AppendDifference(b []byte, d proto.Difference) []byte {
	return appendField(appendU32(b, uint32(d.Kind)), d.Name, buildField)
}

// ParseDifference is the inverse of AppendDifference.
func ParseDifference(b []byte) (proto.Difference, error) {
	r := read("DIFFERENCE", b)
	return finish(r, proto.Difference{Kind: proto.DifferenceKind(r.take(4)[0]), Name: r.text(buildField)})
}

// AppendPlan adds the answer to CmdPlan to b.
func AppendPlan(b []byte, p proto.Plan) []byte {
	b = append(b, p.Slot, uint8(p.NoSeat), 0, 0)
	return append(appendU32(appendU32(b, p.RoomID), p.Epoch), p.Data...)
}

// ParsePlan is the inverse of AppendPlan.
func ParsePlan(b []byte) (proto.Plan, error) {
	r := read("PLAN", b)
	p := proto.Plan{Slot: r.slotOrNone(), NoSeat: r.reason()}
	r.take(2)
	p.RoomID, p.Epoch, p.Data = r.u32(), r.u32(), r.payload(0, proto.MaxSnapshot)
	return finish(r, p)
}
