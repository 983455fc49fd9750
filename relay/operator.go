package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/linkhold/linkhold/relay/internal/admin"
	"github.com/linkhold/linkhold/relay/internal/registry"
)

// Admin is a client of a running relay's admin API.
type Admin = admin.Client

// What an Admin returns. docs/admin.md gives their JSON.
type (
	// Device is an adapter that was given a token.
	Device = registry.Device
	// Invitation is a Device with its relay URL.
	Invitation = admin.Invitation
	// Game is a game key that the relay serves.
	Game = registry.Game
	// Ban keeps an account or a range of addresses out.
	Ban = registry.Ban
	// Room is a room as its operator sees it.
	Room = admin.Room
	// Seat is a seat of a Room.
	Seat = admin.Seat
	// Node is a relay of a cluster.
	Node = admin.Node
)

// OpenAdmin returns a client of the relay that runs on a data folder.
func OpenAdmin(dataDir string) (*Admin, error) { return admin.Open(dataDir) }

var errStopping = errors.New("the relay is stopping")

// An operator is the relay as an admin.Service.
type operator struct {
	*Relay
	started time.Time
	history history
}

func (r *Relay) serveAdmin(ctx context.Context) error {
	if r.cfg.AdminListen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", r.cfg.AdminListen)
	if err != nil {
		return fmt.Errorf("the admin listener: %w", err)
	}
	o, addr := &operator{Relay: r, started: time.Now().UTC()}, reachable(listener.Addr())
	if r.admin, err = admin.Serve(listener, addr, r.cfg.DataDir, o, r.metricsHandler()); err != nil {
		return err
	}
	r.loops.Go(func() { o.history.keep(ctx, r.sample) })
	r.log.Info().Str("address", addr).Str("dashboard", r.command("relay dashboard")).Msg("the admin API is up")
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		r.log.Warn().Msg("the admin API is plain HTTP and not on loopback; let only a private network reach it")
	}
	return nil
}

func (o *operator) Ready() error { return o.ready() }

func (r *Relay) ready() error {
	if r.stopping.Load() {
		return errStopping
	}
	return r.Health()
}

func (o *operator) Status() admin.Status {
	s := admin.Status{URL: o.URL(), Admits: o.cfg.admits(), Started: o.started, History: o.history.all(), Now: o.sample()}
	if err := o.Ready(); err != nil {
		s.Problem = err.Error()
	}
	return s
}

func (o *operator) Entries() registry.Entries { return o.registry.Entries() }

func (o *operator) AddDevice(name, account string) (Invitation, error) {
	d, err := o.registry.AddDevice(name, account)
	if err != nil {
		return Invitation{}, err
	}
	o.log.Info().Str("device", d.Name).Str("account", d.Account).Msg("added a device")
	return o.Invite(name)
}

func (o *operator) Invite(device string) (Invitation, error) {
	d, err := o.registry.Device(device)
	if err != nil {
		return Invitation{}, err
	}
	if d.Revoked {
		return Invitation{}, registry.Refuse(registry.ErrNotFound, "the device %q is revoked; add it again for a new URL", device)
	}
	url := o.url()
	url.Token, err = o.secret.Token(d)
	return Invitation{Device: d, URL: url.String()}, err
}

func (o *operator) RevokeDevice(ctx context.Context, name string) (Device, error) {
	d, err := o.registry.RevokeDevice(name)
	if err != nil {
		return d, err
	}
	o.log.Info().Str("device", d.Name).Msg("revoked a device")
	o.enforce()
	return d, o.awaitStore(ctx)
}

func (o *operator) AddGame(name, key string) (Game, error) {
	g, err := o.registry.AddGame(name, key)
	if err == nil {
		o.log.Info().Str("name", g.Name).Str("game", g.Key).Msg("added a game")
	}
	return g, err
}

func (o *operator) SetGameDisabled(ctx context.Context, name string, disabled bool) (Game, error) {
	g, err := o.registry.SetGameDisabled(name, disabled)
	if err != nil {
		return g, err
	}
	o.log.Info().Str("name", g.Name).Str("game", g.Key).Bool("disabled", disabled).Msg("changed a game")
	o.enforce()
	return g, o.awaitStore(ctx)
}

func (o *operator) AddBan(ctx context.Context, target, note string) (Ban, error) {
	b, err := o.registry.AddBan(target, note)
	if err != nil {
		return b, err
	}
	o.log.Info().Str("target", b.Target).Msg("added a ban")
	o.enforce()
	return b, o.awaitStore(ctx)
}

func (o *operator) RemoveBan(target string) (Ban, error) {
	b, err := o.registry.RemoveBan(target)
	if err == nil {
		o.log.Info().Str("target", b.Target).Msg("lifted a ban")
	}
	return b, err
}

// awaitStore returns once the seats that were taken away can no longer come back by a crash.
func (r *Relay) awaitStore(ctx context.Context) error {
	if r.stopping.Load() {
		return fmt.Errorf("%w; try again once it is back", errStopping)
	}
	if r.flush(ctx) != nil {
		return errors.New("the store is failing, so the players are told only once it works again")
	}
	return nil
}
