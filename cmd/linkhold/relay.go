package main

import (
	"fmt"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/linkhold/linkhold/relay"
)

func init() { commands = append(commands, newRelayCommand) }

func newRelayCommand() *cobra.Command {
	cfg := relay.DefaultConfig()
	cmd := &cobra.Command{
		Use:   "relay",
		Short: "Run a relay",
		Long: `Run a relay on one port number, for QUIC (UDP) and WebSocket (TCP).

It prints its URL once it is ready. Its key and its rooms are kept in --data, so
after a restart or a crash the URL is the same and players resume by themselves.`,
		Example: "  linkhold relay --open --listen 127.0.0.1:7420",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg.Log = *zerolog.Ctx(cmd.Context())
			r, err := relay.Start(cfg)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), r.URL())
			<-cmd.Context().Done()
			return r.Close()
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&cfg.Listen, "listen", cfg.Listen, "`HOST:PORT` to serve; port 0 picks one")
	flags.StringVar(&cfg.DataDir, "data", cfg.DataDir, "`folder` for the relay's key and rooms")
	flags.BoolVar(&cfg.Open, "open", cfg.Open, "admit guests and any game key")
	flags.DurationVar(&cfg.Hold, "hold", cfg.Hold, "how long a dropped player's seat is held")
	flags.DurationVar(&cfg.MaxHold, "max-hold", cfg.MaxHold, "the longest hold that a room may ask for")
	flags.IntVar(&cfg.Backlog, "backlog", cfg.Backlog, "the most events that a room keeps pending")
	flags.DurationVar(&cfg.SnapshotAge, "snapshot-age", cfg.SnapshotAge, "how long a player's last snapshot is kept")
	addLimitFlags(flags, &cfg.Limits)
	return cmd
}

func addLimitFlags(flags *pflag.FlagSet, l *relay.Limits) {
	flags.IntVar(&l.RoomSize, "max-players", l.RoomSize, "the most seats in a room")
	flags.IntVar(&l.Connections, "max-connections", l.Connections, "the most connections")
	flags.IntVar(&l.ConnectionsPerAddress, "max-connections-per-address", l.ConnectionsPerAddress, "the most connections from one address")
	flags.IntVar(&l.Rooms, "max-rooms", l.Rooms, "the most rooms")
	flags.IntVar(&l.RoomsPerAddress, "max-rooms-per-address", l.RoomsPerAddress, "the most rooms created from one address")
	flags.IntVar(&l.Snapshots, "max-snapshots", l.Snapshots, "the most snapshots")
	flags.IntVar(&l.FrameRate, "frame-rate", l.FrameRate, "frames a second from one connection")
	flags.IntVar(&l.FrameBurst, "frame-burst", l.FrameBurst, "frames at once from one connection")
	flags.IntVar(&l.RefusalsPerAccount, "refusals-per-account", l.RefusalsPerAccount, "refused code joins and resumes a minute for an account")
	flags.IntVar(&l.RefusalsPerAddress, "refusals-per-address", l.RefusalsPerAddress, "refused code joins and resumes a minute for an address")
	flags.DurationVar(&l.Hello, "hello-timeout", l.Hello, "how long a connection may take to say HELLO")
	flags.DurationVar(&l.Silence, "silence", l.Silence, "how long a connection may be silent")
	flags.DurationVar(&l.SeatedSilence, "seated-silence", l.SeatedSilence, "the same for a seated one on QUIC or version 3")
}
