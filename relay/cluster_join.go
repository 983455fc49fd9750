package relay

import (
	"context"
	"fmt"
	"time"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/cluster"
	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/seat"
)

const (
	// matchPatience is how long matchmaking waits for a node's offer before it goes on without.
	matchPatience = 500 * time.Millisecond
	// movePatience outlasts the drain of a room's node.
	movePatience = 2 * time.Second
	movePoll     = 100 * time.Millisecond
)

// enterInCluster follows a room that has just ended or is moving. A resume tries only twice, since its adapter goes on trying.
func (s *session) enterInCluster(ctx context.Context, j proto.Join) proto.Reason {
	giveUp := time.Now().Add(movePatience)
	for pause := time.Duration(0); ; pause = movePoll {
		refusal := s.findAndEnter(ctx, j)
		if refusal != proto.StoreUnavailable || j.Mode == proto.ModeResume && pause > 0 || time.Now().After(giveUp) {
			return refusal
		}
		if time.Sleep(pause); ctx.Err() != nil || s.hasEnded() {
			return refusal
		}
	}
}

func (s *session) findAndEnter(ctx context.Context, j proto.Join) proto.Reason {
	if r := s.relay.lobby.withCode(j.Code); r != nil {
		return s.enterHere(r, j)
	}
	// A refused resume costs a seat, so for one "no such room" must be certain.
	place, err := s.relay.node.Find(ctx, j.Code, j.Mode == proto.ModeResume)
	switch {
	case err != nil:
		s.relay.log.Debug().Err(err).Str("room", j.Code).Msg("cannot tell where a room is")
		return proto.StoreUnavailable
	case place == cluster.Place{}:
		return proto.NoSuchRoom
	}
	return s.enterAt(place.Node, j)
}

// enterAt asks a node, or with none this one, for a seat in the room that has j's code.
func (s *session) enterAt(node string, j proto.Join) proto.Reason {
	if node != "" {
		return s.enterThroughTunnel(node, j)
	}
	if r := s.relay.lobby.withCode(j.Code); r != nil {
		return s.enterHere(r, j)
	}
	return proto.StoreUnavailable
}

// createInCluster is createHere, once the code is this node's alone.
func (s *session) createInCluster(ctx context.Context, setup seat.Setup) (created bool, err error) {
	node := s.relay.node
	if node == nil {
		return s.createHere(setup), nil
	}
	if reserved, err := node.Reserve(ctx, setup.ID, setup.Code); !reserved {
		return false, err
	}
	if created = s.createHere(setup); !created {
		node.Release(setup.ID)
	}
	return created, nil
}

// matchInCluster makes a room only in its turn, and only if no node has one even then.
func (s *session) matchInCluster(ctx context.Context, j proto.Join) proto.Reason {
	wanted := s.setup(j)
	key := fmt.Sprint(poolOf(wanted, true))
	for ctx.Err() == nil && s.relay.node.Err() == nil && s.stepOut() && !s.hasEnded() {
		best, refusal := s.relay.oldestOffer(ctx, wanted), proto.StoreUnavailable
		if best.Code == "" {
			_ = s.relay.node.InTurn(ctx, key, func() { // if it does not run, the refusal stands
				if best = s.relay.oldestOffer(ctx, wanted); best.Code == "" {
					refusal = s.create(ctx, wanted)
				}
			})
		}
		if j.Code = best.Code; j.Code == "" {
			return refusal
		}
		if s.enterAt(best.node, j) == proto.NoReason {
			return proto.NoReason
		}
	}
	return proto.StoreUnavailable
}

// A wish is a matchmaking request as another node is asked about it.
type wish struct {
	Game []byte
	Join []byte
}

// An offer is a node's oldest open room for a wish. The zero offer is none.
type offer struct {
	Code    string
	Created int64
	node    string
}

func (r *Relay) offer(wanted seat.Setup) offer {
	if room := r.lobby.oldestOpen(wanted); room != nil {
		return offer{Code: room.code, Created: room.age.Created}
	}
	return offer{}
}

func (r *Relay) answerWish(w wish) (offer, error) {
	j, err := parseJoin(w.Join)
	if err != nil || r.closedToNewcomers() {
		return offer{}, err
	}
	return r.offer(seat.Setup{Game: string(w.Game), Params: j.Params, Capacity: j.Players, Build: j.Terms.Build}), nil
}

func (r *Relay) oldestOffer(ctx context.Context, wanted seat.Setup) offer {
	ctx, cancel := context.WithTimeout(ctx, matchPatience)
	defer cancel()
	j := proto.Join{Players: wanted.Capacity, Params: wanted.Params, Terms: &proto.Terms{Build: wanted.Build}}
	answers := cluster.AskAll[offer](ctx, r.node, r.node.Answering(), topicWish, wish{[]byte(wanted.Game), j.Append(nil)})
	best := r.offer(wanted)
	for _, a := range answers {
		if a.Value.Code != "" && (best.Code == "" || a.Value.Created < best.Created) {
			best, best.node = a.Value, a.ID
		}
	}
	return best
}

// findSnapshot returns a device's snapshot, on whichever node it was saved.
func (r *Relay) findSnapshot(ctx context.Context, key store.SnapshotKey) (seat.Snapshot, proto.Reason) {
	snapshot, found := r.snapshots.get(key)
	if r.node != nil {
		stored, err := r.node.Snapshot(ctx, key)
		if err != nil {
			return snapshot, proto.StoreUnavailable
		}
		snapshot, found = r.snapshots.ifFresh(stored)
	}
	if !found {
		return snapshot, proto.NoSnapshot
	}
	return snapshot, proto.NoReason
}
