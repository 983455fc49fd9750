package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/netip"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/relay/internal/cluster"
	"github.com/linkhold/linkhold/seat"
)

// A greeting opens a tunnel: who the other node has admitted, and which seat they ask for.
type greeting struct {
	Conn     seat.Conn
	Address  netip.AddrPort
	QUIC     bool
	Game     []byte
	Player   seat.Player
	Identity auth.Identity
	Join     []byte
}

// A visitor is a tunnel from another node's outpost, as the carrier of a
// session. The room cannot tell that session from any other.
type visitor struct {
	*cluster.Tunnel
	address netip.AddrPort
	quic    bool
}

func (v visitor) Abort()                     { v.Close() }
func (v visitor) Pace(proto.Pace)            {} // the adapter's own node times its state
func (v visitor) RemoteAddr() netip.AddrPort { return v.address }
func (v visitor) IsQUIC() bool               { return v.quic }

// Accept implements cluster.Host.
func (h host) Accept(t *cluster.Tunnel, hello []byte) {
	var g greeting
	err := json.Unmarshal(hello, &g)
	j, joinErr := parseJoin(g.Join)
	if err = cmp.Or(err, joinErr); err != nil {
		h.log.Warn().Err(err).Msg("another node's greeting makes no sense")
		t.Close()
		return
	}
	s := newSession(h.Relay, visitor{t, g.Address, g.QUIC})
	s.id, s.admission, s.game, s.player = g.Conn, visiting, string(g.Game), g.Player
	s.version.Store(proto.Version3) // the other node drops what its adapter must not see
	s.visit.Store(&auth.Visit{Identity: g.Identity, Game: s.game, From: s.address()})
	h.runSession(s, func() {
		if r := h.lobby.withCode(j.Code); r != nil {
			s.refuseJoin(s.enterHere(r, j))
		} else {
			s.hangUp()
		}
		s.serve()
	})
}

// parseJoin parses a JOIN_V3 from another node.
func parseJoin(b []byte) (proto.Join, error) {
	f, err := proto.ParseFromAdapter(b)
	if j, ok := f.(proto.Join); ok && j.Terms != nil {
		return j, nil
	}
	return proto.Join{}, cmp.Or(err, errors.New("it is not a JOIN_V3"))
}
