package relay

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/seat"
)

// enter asks the room that has j's code for a seat, wherever it runs.
// StoreUnavailable means that nobody can tell whether there is one.
func (s *session) enter(ctx context.Context, j proto.Join) proto.Reason {
	if s.relay.node != nil && validCode.MatchString(j.Code) {
		return s.enterInCluster(ctx, j)
	}
	if r := s.relay.lobby.withCode(j.Code); r != nil {
		return s.enterHere(r, j)
	}
	return proto.NoSuchRoom
}

func (s *session) enterHere(r *room, j proto.Join) proto.Reason {
	if r.game != s.game {
		return proto.NoSuchRoom
	}
	refusal := proto.StoreUnavailable // this stands if the room is frozen or lost, and takes no input
	r.enter(s, func(now time.Time) (effects seat.Effects) {
		effects, refusal = s.ask(r, now, j)
		return effects
	})
	return refusal
}

// ask needs the room's lock.
func (s *session) ask(r *room, now time.Time, j proto.Join) (seat.Effects, proto.Reason) {
	switch {
	case j.Mode == proto.ModeResume:
		token, _ := j.SeatToken() // no seat has the zero token
		effects, ok := r.core.Resume(now, s.id, s.player.Account, token)
		if !ok {
			return effects, proto.NoSuchRoom // a resume's only refusal, so that a guess learns nothing
		}
		return effects, proto.NoReason
	case j.Mode == proto.ModeRestore:
		return s.askToRestore(r, now, j.Terms.Build)
	case j.Mode == proto.ModeMatch && !r.core.Open():
		return r.core.Wake(now), proto.RoomFull // it has closed since the lobby offered it
	}
	return r.core.Join(now, s.newcomer(j.Terms.Build))
}

func (s *session) askToRestore(r *room, now time.Time, build proto.Build) (seat.Effects, proto.Reason) {
	// A turn that has just run out must count, so the snapshot is read after this.
	r.doLocked(func(time.Time) seat.Effects { return r.core.Wake(now) })
	snapshot, found := s.relay.snapshots.get(s.snapshotKey())
	if !found || snapshot.RoomID != r.id {
		return r.core.Wake(now), proto.NoSuchRoom
	}
	effects, noSeat := r.core.Restore(now, s.newcomer(build), snapshot)
	if noSeat != proto.NoReason {
		effects.Sends = append(effects.Sends, seat.Send{To: s.id, Frame: snapshot.Plan(noSeat)})
	}
	return effects, proto.NoReason
}

func (s *session) newcomer(build proto.Build) seat.Newcomer {
	n := seat.Newcomer{Conn: s.id, Player: s.player, Build: build}
	rand.Read(n.Token[:])
	return n
}
