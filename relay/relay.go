// Package relay is the server. It accepts adapters over QUIC and WebSocket,
// runs their rooms, and stores whatever it promises before it says so.
//
// Locks are taken in this order: lobby.matching, a room, then any one of the
// lobby, the door, the snapshots and the registry.
// Nothing waits while it holds one.
package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay/internal/admin"
	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/relay/internal/certs"
	"github.com/linkhold/linkhold/relay/internal/cluster"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/relay/internal/store"
	"github.com/linkhold/linkhold/seat"
)

const pruneEvery = time.Minute

// A Relay is a running server.
type Relay struct {
	cfg       Config
	log       zerolog.Logger
	secret    auth.Secret
	registry  *registry.Registry
	gate      *auth.Gate
	journal   *store.Journal
	node      *cluster.Node // nil on a single relay
	closeData func() error
	metrics   *metrics

	udp      net.PacketConn
	bound    net.Addr
	public   transport.URL // zero unless configured
	certs    certs.Source
	listener *transport.Listener
	admin    *admin.Server // nil unless configured

	clock     clock
	door      *door
	lobby     *lobby
	snapshots *snapshots
	refusals  *refusals

	// stopping freezes the rooms, so that what is stored is how players left them.
	stopping atomic.Bool
	stopOnce sync.Once
	// cutOff is set while a node has lost NATS and the others may not have.
	cutOff atomic.Bool
	// deaf has the cause once the relay can accept no more connections.
	deaf atomic.Pointer[error]
	// entering orders each new session before or after the stop.
	entering sync.Mutex
	ctx      context.Context
	cancel   context.CancelFunc
	loops    sync.WaitGroup
	sessions sync.WaitGroup
}

// Start opens the relay's data, takes up its stored rooms and listens. The relay runs until Close.
func Start(cfg Config) (*Relay, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	accounts, err := cfg.Accounts.load()
	if err != nil {
		return nil, err
	}
	data, err := openData(cfg)
	if err != nil {
		return nil, err
	}
	r := newRelay(cfg, data, accounts)
	ctx, cancel := context.WithCancel(context.Background())
	r.ctx, r.cancel = ctx, cancel
	if err := r.listen(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	// Only now, since holds start to run and a first certificate can take a while.
	r.loadRooms(data.contents.Rooms)
	if err := r.joinCluster(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if err := r.serveAdmin(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.loops.Go(func() { r.accept(ctx) })
	r.loops.Go(func() { r.prune(ctx) })
	r.logHints()
	return r, nil
}

func newRelay(cfg Config, data data, accounts *auth.Accounts) *Relay {
	r := &Relay{
		cfg: cfg, log: cfg.Log, secret: data.secret, registry: registry.New(data.registry, data.contents.Registry), closeData: data.close, node: data.node,
		metrics: newMetrics(), door: newDoor(cfg.Limits), lobby: newLobby(cfg.Limits), refusals: newRefusals(cfg.Limits),
	}
	r.gate = &auth.Gate{Open: cfg.Open, Guests: cfg.Guests, Secret: r.secret, Registry: r.registry, Accounts: accounts}
	r.journal = store.NewJournal(data.backend, store.Observers{Health: r.storeHealthChanged, Commit: r.metrics.timeCommit})
	r.snapshots = newSnapshots(cfg, r.journal, data.contents.Snapshots)
	return r
}

func (r *Relay) loadRooms(stored []seat.Stored) {
	slices.SortStableFunc(stored, func(a, b seat.Stored) int { return a.Record.Created.Compare(b.Record.Created) })
	for _, s := range stored {
		r.loadRoom(s)
	}
	if len(stored) > 0 {
		r.log.Info().Int("rooms", len(stored)).Msg("holding the seats of the stored rooms")
	}
}

func (r *Relay) loadRoom(s seat.Stored) {
	r.door.addSeats(len(s.Record.Seats))
	room := newRoom(r, seat.Load(r.rules(), s, r.clock.now()))
	r.lobby.addLoaded(room)
	room.do(room.core.Wake)
	room.enforce()
}

func (r *Relay) rules() seat.Rules {
	return seat.Rules{Backlog: r.cfg.Backlog, MaxHold: r.cfg.MaxHold, Unforgiving: r.cfg.Classic}
}

func (r *Relay) accept(ctx context.Context) {
	for {
		conn, err := r.listener.Accept(ctx)
		if ctx.Err() != nil && err != nil {
			return
		} else if err != nil {
			err = fmt.Errorf("a listening socket has failed, so nobody can connect (%w); restart the relay", err)
			r.log.Error().Msg(err.Error())
			r.deaf.Store(&err)
			return
		}
		s := newSession(r, conn)
		r.runSession(s, s.serve)
	}
}

func (r *Relay) runSession(s *session, serve func()) {
	r.entering.Lock()
	defer r.entering.Unlock()
	if r.closedToNewcomers() {
		s.conn.Abort()
		return
	}
	r.door.enter(s)
	r.sessions.Go(serve)
}

func (r *Relay) closedToNewcomers() bool { return r.stopping.Load() || r.cutOff.Load() }

// closeToNewcomers sets one of the flags of closedToNewcomers. Every session that got in is then at the door.
func (r *Relay) closeToNewcomers(flag *atomic.Bool) {
	r.entering.Lock()
	defer r.entering.Unlock()
	flag.Store(true)
}

func (r *Relay) prune(ctx context.Context) {
	ticker := time.NewTicker(pruneEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.snapshots.prune()
			r.refusals.prune()
		case <-ctx.Done():
			return
		}
	}
}

// flush waits until all that the journal has been given is stored.
func (r *Relay) flush(ctx context.Context) error {
	stored := make(storedSignal)
	r.journal.Submit(store.Change{}, stored)
	select {
	case <-stored:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Rooms returns the rooms that this relay runs, as they are now, oldest first.
func (r *Relay) Rooms() []seat.View {
	rooms := r.lobby.oldestFirst()
	views := make([]seat.View, 0, len(rooms))
	for _, room := range rooms {
		if v := room.view(); len(v.Seats) > 0 {
			views = append(views, v)
		}
	}
	return views
}
