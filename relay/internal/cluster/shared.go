package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/seat"
)

// Secret returns the secret of the cluster, which its first node makes.
func (n *Node) Secret(ctx context.Context) (secret auth.Secret, err error) {
	var m message[string]
	err = patiently(ctx, func() error {
		if m, err = last[string](ctx, n.stream, secretSubject); err == nil && m.seq == 0 {
			m.value = auth.NewSecret().Hex()
			_, _, err = n.stream.write(ctx, put{subject: secretSubject, value: m.value})
		}
		return err
	})
	secret, ok := auth.ParseSecret(m.value)
	if err == nil && !ok {
		err = errors.New("the cluster's secret is damaged")
	}
	return secret, err
}

// registryLog is how far the node has read the log of changes to devices, games and bans.
type registryLog struct {
	busy turnstile // guards seq
	seq  uint64
}

// storedChange is a registry.Change's stored form.
type storedChange struct {
	registry.Entries
	Lifted []string `json:"lifted,omitempty"`
}

func (n *Node) catchUpRegistry(ctx context.Context) error {
	log, err := since[storedChange](ctx, n.stream, registrySubject, n.registry.seq)
	var changes []registry.Change
	for _, m := range log {
		changes, n.registry.seq = append(changes, registry.Change(m.value)), m.seq
	}
	if len(changes) > 0 {
		n.host.ApplyRegistry(changes)
	}
	return err
}

// Edit implements registry.SharedStore. The other nodes that answer have the change when it returns.
func (n *Node) Edit(edit func() error) error {
	err := n.registry.busy.pass(n.ctx, func() error {
		for {
			if err := n.catchUpRegistry(n.ctx); err != nil {
				return fmt.Errorf("nothing was changed: %w", err)
			}
			if err := edit(); !errors.Is(err, errConflict) || !pause(n.ctx, lockPoll) {
				return err
			}
		}
	})
	if err == nil {
		n.tellPeers(n.ctx, topicRegistry)
	}
	return err
}

// Save implements registry.Store, within Edit.
func (n *Node) Save(c registry.Change) error {
	seq, _, err := n.stream.write(n.ctx, put{subject: registrySubject, value: storedChange(c), after: n.registry.seq, add: true})
	if err == nil {
		n.registry.seq = seq
	}
	return err
}

// importChunk keeps each message of an imported registry small.
const importChunk = 500

// Import fills a cluster that has never run with one relay's data. Its rooms have no node until one starts.
func (n *Node) Import(ctx context.Context, secret auth.Secret, c store.Contents) error {
	var used message[string]
	err := patiently(ctx, func() (err error) {
		used, err = last[string](ctx, n.stream, secretSubject)
		return err
	})
	if err != nil {
		return err
	} else if used.seq != 0 {
		return fmt.Errorf("this cluster has data already; import before its first relay starts, or delete the stream %s", streamName)
	}
	err = errors.Join(
		n.importRegistry(ctx, c.Registry),
		inParallel(ctx, slices.All(c.Rooms), func(ctx context.Context, _ int, room seat.Stored) error { return n.importRoom(ctx, room, c.Snapshots) }),
		inParallel(ctx, slices.All(c.Snapshots), func(ctx context.Context, _ int, s store.Snapshot) error {
			return n.commitSnapshot(ctx, store.KeyOf(s.Snapshot), store.SnapshotWrite{Snapshot: &s})
		}),
	)
	if err != nil {
		return fmt.Errorf("the import stopped half-way (%w); run it again", err)
	}
	// The secret goes last, since it marks the cluster as used.
	_, _, err = n.stream.write(ctx, put{subject: secretSubject, value: secret.Hex()})
	return err
}

func (n *Node) importRegistry(ctx context.Context, e registry.Entries) error {
	chunks := []registry.Entries{{}} // the first replaces what an earlier try left
	for some := range slices.Chunk(e.Devices, importChunk) {
		chunks = append(chunks, registry.Entries{Devices: some})
	}
	for some := range slices.Chunk(e.Games, importChunk) {
		chunks = append(chunks, registry.Entries{Games: some})
	}
	for some := range slices.Chunk(e.Bans, importChunk) {
		chunks = append(chunks, registry.Entries{Bans: some})
	}
	for i, chunk := range chunks {
		if _, _, err := n.stream.write(ctx, put{subject: registrySubject, value: storedChange{Entries: chunk}, anyway: true, add: i > 0}); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) importRoom(ctx context.Context, room seat.Stored, snapshots []store.Snapshot) error {
	saves := map[string]time.Time{}
	for _, s := range snapshots {
		if s.RoomID == room.Record.ID {
			saves[s.Device] = s.Saved
		}
	}
	e, err := wholeEntry(room, saves)
	if err != nil {
		return err
	}
	p := e.put(room.Record.Code, 0)
	p.anyway = true
	_, _, err = n.stream.write(ctx, p)
	return err
}
