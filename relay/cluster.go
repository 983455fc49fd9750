package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/cluster"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/seat"
)

// What nodes ask each other.
const (
	topicWish  = "wish"
	topicNode  = "node"
	topicRooms = "rooms"
	topicEvict = "evict"
)

// A host is the relay as a cluster.Host.
type host struct{ *Relay }

func (r *Relay) joinCluster(ctx context.Context) error {
	if r.node == nil {
		return nil
	}
	if store.Exists(r.cfg.DataDir) {
		r.log.Warn().Msg(`the data folder has a single relay's store, which a node does not read; "linkhold relay import" moves one into a new cluster`)
	}
	return r.node.Start(ctx, r.nodeName(), host{r})
}

func (r *Relay) nodeName() string {
	machine, _ := os.Hostname() // the port alone will do
	_, port, _ := net.SplitHostPort(r.bound.String())
	return cmp.Or(r.cfg.NodeName, machine+":"+port)
}

func (h host) Adopt(room seat.Stored, snapshots []store.Snapshot) {
	h.snapshots.load(room.Record.ID, snapshots)
	h.loadRoom(room)
}

func (h host) Lose(id uint32) {
	if r := h.lobby.withID(id); r != nil {
		r.abandon()
		h.snapshots.load(id, nil)
	}
}

// abandon ends the room on this node without another word in its name. Its players resume where it now runs.
func (r *room) abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost {
		return
	}
	r.lost, r.outbox = true, outbox{}
	r.stopTimerLocked()
	r.setOpen(false)
	r.relay.lobby.remove(r)
	r.relay.door.addSeats(-len(r.core.View(r.relay.clock.now()).Seats))
	for _, s := range r.sessions {
		s.sendAway()
	}
	clear(r.sessions)
	clear(r.welcomed[:])
}

func (r *room) isLost() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lost
}

func (h host) Flush(ctx context.Context) error { return h.flush(ctx) }

func (h host) SetStanding(standing cluster.Standing) {
	h.clock.setPaused(staleLease, standing != cluster.Serving)
	h.cutOff.Store(false)
	switch standing {
	case cluster.Serving:
		h.log.Info().Msg("the node can write to JetStream again")
	case cluster.Stalled:
		h.log.Error().Msg("the node cannot write to JetStream: nothing is acknowledged and holds are paused until it can")
	case cluster.CutOff:
		h.log.Error().Msg("the node is cut off from the cluster, so it sends its players to the other nodes")
		h.closeToNewcomers(&h.cutOff)
		h.door.each(func(s *session) { s.end(proto.RelayRestarting) })
	}
}

func (h host) ApplyRegistry(changes []registry.Change) {
	for _, c := range changes {
		h.registry.Apply(c)
	}
	h.enforce()
}

func (h host) Answer(ctx context.Context, topic string, question json.RawMessage) (any, error) {
	switch topic {
	case topicWish:
		return answer(question, h.answerWish)
	case topicNode:
		return h.reportNode(), nil
	case topicRooms:
		return answer(question, func(q roomQuery) (roomPage, error) { return h.reportRooms(q), nil })
	case topicEvict:
		return answer(question, func(e eviction) (*Room, error) { return h.evictHere(ctx, e) })
	}
	return nil, fmt.Errorf("this node cannot answer %q", topic)
}

func answer[Q, A any](text json.RawMessage, to func(Q) (A, error)) (any, error) {
	var question Q
	if err := json.Unmarshal(text, &question); err != nil {
		return nil, err
	}
	return to(question)
}
