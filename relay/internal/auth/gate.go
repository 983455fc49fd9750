package auth

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/linkhold/linkhold/proto"
)

// An Identity is who a token proves its bearer to be. It is safe to log and store.
type Identity struct {
	Account string
	Device  string
}

// A Gate decides who may play which game.
type Gate struct {
	// Open admits guests and any game key.
	Open bool
}

var guestToken = regexp.MustCompile(`^guest-[0-9a-fA-F]{32,}$`)

// Admit returns who sent a HELLO, or why they may not come in.
func (g *Gate) Admit(token, game string) (Identity, proto.Reason) {
	switch {
	case !g.Open || !guestToken.MatchString(token):
		return Identity{}, proto.AuthFailed
	case game == "" || len(game) > proto.MaxGameKey:
		return Identity{}, proto.UnknownGame
	}
	return guest(token), proto.NoReason
}

// guest names a guest by a hash, because the token is its only secret.
func guest(token string) Identity {
	sum := sha256.Sum256([]byte(strings.ToLower(token)))
	name := "guest:" + hex.EncodeToString(sum[:16])
	return Identity{Account: name, Device: name}
}
