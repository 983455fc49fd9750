package relay

import (
	"fmt"
	"net"
	"time"

	"github.com/rs/zerolog"

	"github.com/linkhold/linkhold/proto"
)

// Config is a relay's settings. Start from DefaultConfig: zeros are taken as they are.
type Config struct {
	// Listen is the HOST:PORT for both UDP and TCP. Port 0 picks one.
	Listen string
	// DataDir keeps the relay's key and rooms.
	DataDir string
	// Open admits guests and any game key.
	Open bool

	// Hold is how long a dropped seat is kept, unless its room's creator asked
	// for another time. MaxHold bounds what they may ask for.
	Hold    time.Duration
	MaxHold time.Duration
	// Backlog is the most events that a room keeps pending.
	Backlog int
	// SnapshotAge is how long a snapshot is kept.
	SnapshotAge time.Duration
	Limits      Limits
	Log         zerolog.Logger

	// Classic speaks only version 2, and takes the seat of a player who leaves
	// ten attempts unanswered or who sends into a full backlog.
	Classic bool
	// Memory, if set, stands in for DataDir.
	Memory *Memory
	// Bind, if set, stands in for the system's network.
	Bind func(addr string) (net.PacketConn, net.Listener, error)
}

// Limits bound what connections can ask of a relay.
type Limits struct {
	// RoomSize caps a room's capacity.
	RoomSize int
	// Hello is how long a connection may take to send HELLO.
	Hello time.Duration
	// Silence ends a connection that sends nothing; SeatedSilence does so for
	// a seated one on QUIC or version 3.
	Silence       time.Duration
	SeatedSilence time.Duration
	// FrameRate, a second, and FrameBurst bound one connection's frames.
	FrameRate  int
	FrameBurst int
	// These bound refused code joins and resumes, a minute.
	RefusalsPerAccount int
	RefusalsPerAddress int
	// Loopback has no limit of connections or rooms per address.
	Connections           int
	ConnectionsPerAddress int
	Rooms                 int
	RoomsPerAddress       int
	Snapshots             int
}

// DefaultConfig returns the settings that "linkhold relay" starts from.
func DefaultConfig() Config {
	return Config{
		Listen:      ":7420",
		DataDir:     "linkhold-data",
		Hold:        30 * time.Second,
		MaxHold:     900 * time.Second,
		Backlog:     1024,
		SnapshotAge: 900 * time.Second,
		Log:         zerolog.Nop(),
		Limits: Limits{
			RoomSize:              proto.MaxSeats,
			Hello:                 10 * time.Second,
			Silence:               15 * time.Second,
			SeatedSilence:         4 * time.Second,
			FrameRate:             300,
			FrameBurst:            2000,
			RefusalsPerAccount:    20,
			RefusalsPerAddress:    200,
			Connections:           10000,
			ConnectionsPerAddress: 128,
			Rooms:                 10000,
			RoomsPerAddress:       64,
			Snapshots:             100000,
		},
	}
}

func (c Config) check() error {
	l := c.Limits
	if c.Hold < 0 || c.MaxHold < 0 {
		return fmt.Errorf("a hold cannot be negative, as %s is", min(c.Hold, c.MaxHold))
	}
	if c.Hold > c.MaxHold {
		return fmt.Errorf("the hold (%s) is longer than the maximum hold (%s); raise that too", c.Hold, c.MaxHold)
	}
	if l.RoomSize < proto.MinSeats || l.RoomSize > proto.MaxSeats {
		return fmt.Errorf("the room size is %d; it must be %d to %d", l.RoomSize, proto.MinSeats, proto.MaxSeats)
	}
	for _, setting := range []struct {
		name     string
		positive bool
	}{
		{"the backlog", c.Backlog > 0},
		{"the snapshot age", c.SnapshotAge > 0},
		{"the time to HELLO", l.Hello > 0},
		{"the time of silence", min(l.Silence, l.SeatedSilence) > 0},
		{"the limit of frames", min(l.FrameRate, l.FrameBurst) > 0},
		{"the limit of refusals", min(l.RefusalsPerAccount, l.RefusalsPerAddress) > 0},
		{"the limit of connections", min(l.Connections, l.ConnectionsPerAddress) > 0},
		{"the limit of rooms", min(l.Rooms, l.RoomsPerAddress) > 0},
		{"the limit of snapshots", l.Snapshots > 0},
	} {
		if !setting.positive {
			return fmt.Errorf("%s must be above 0", setting.name)
		}
	}
	return nil
}

func (c Config) version() uint8 {
	if c.Classic {
		return proto.Version2
	}
	return proto.Version3
}
