package relay

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/linkhold/linkhold/relay/internal/admin"
	"github.com/linkhold/linkhold/relay/internal/cluster"
)

// roomsPerPage keeps one node's answer to another well within a NATS message.
const roomsPerPage = 100

func (r *Relay) reportNode() Node {
	now := r.sample()
	n := Node{Name: r.node.Name(), Connections: now.Connections, Rooms: now.Rooms, Present: now.Present, Away: now.Away}
	if err := r.ready(); err != nil {
		n.Problem = err.Error()
	}
	return n
}

func (o *operator) Nodes(ctx context.Context) []Node {
	if o.node == nil {
		return []Node{}
	}
	nodes := []Node{o.reportNode()}
	nodes[0].Self = true
	for _, a := range cluster.AskAll[Node](ctx, o.node, o.node.Peers(), topicNode, nil) {
		if a.Err != nil {
			a.Value = Node{Name: a.Name, Problem: a.Err.Error()}
		}
		nodes = append(nodes, a.Value)
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes
}

// roomsElsewhere leaves out the rooms of a node that does not answer, as Nodes shows.
func (o *operator) roomsElsewhere(ctx context.Context, q admin.RoomQuery) (rooms []Room) {
	if o.node == nil {
		return nil
	}
	page := roomQuery{RoomQuery: admin.RoomQuery{Search: q.Search, Limit: min(q.Limit, roomsPerPage)}}
	for _, a := range cluster.AskAll[roomPage](ctx, o.node, o.node.Answering(), topicRooms, page) {
		theirs := a.Value.Rooms
		for a.Err == nil && a.Value.Next != nil && len(theirs) < q.Limit {
			a.Value, a.Err = cluster.Ask[roomPage](ctx, o.node, a.ID, topicRooms, roomQuery{page.RoomQuery, a.Value.Next})
			theirs = append(theirs, a.Value.Rooms...)
		}
		rooms = append(rooms, theirs...)
	}
	return rooms
}

func (o *operator) evictElsewhere(ctx context.Context, e eviction) (was *Room, err error) {
	if o.node == nil {
		return nil, nil
	}
	for _, a := range cluster.AskAll[*Room](ctx, o.node, o.node.Peers(), topicEvict, e) {
		if a.Value != nil {
			return a.Value, nil
		} else if a.Err != nil {
			err = fmt.Errorf("the room may be on node %s: %w", a.Name, a.Err)
		}
	}
	return nil, err
}
