package auth

import (
	"crypto/ed25519"
	"errors"

	"github.com/golang-jwt/jwt/v5"

	"github.com/linkhold/linkhold/relay/internal/registry"
)

// claims are those of the relay's own tokens and of an account system's. The subject is the account.
type claims struct {
	jwt.RegisteredClaims
	Device string `json:"device,omitempty"`
}

func (s Secret) signingKey() ed25519.PrivateKey {
	seed := s.derive("device tokens")
	return ed25519.NewKeyFromSeed(seed[:])
}

// Token returns a device's token, which is the same each time and lasts until the device is revoked.
func (s Secret) Token(d registry.Device) (string, error) {
	c := claims{jwt.RegisteredClaims{Subject: d.Account, ID: d.ID}, d.Name}
	return jwt.NewWithClaims(jwt.SigningMethodEdDSA, c).SignedString(s.signingKey())
}

func (s Secret) identify(token string) (Identity, error) {
	c, err := verify(token, jwt.SigningMethodEdDSA, s.signingKey().Public())
	if err != nil {
		return Identity{}, err
	}
	return identityOf(registry.Device{Name: c.Device, Account: c.Subject, ID: c.ID}), nil
}

// tokenFaults are fixed texts, since the library's whole errors can quote parts of a token.
var tokenFaults = []error{
	jwt.ErrTokenSignatureInvalid, jwt.ErrTokenExpired, jwt.ErrTokenNotValidYet,
	jwt.ErrTokenInvalidIssuer, jwt.ErrTokenInvalidAudience, jwt.ErrTokenRequiredClaimMissing,
}

// verify takes the algorithm from its caller and never from the token.
func verify(token string, method jwt.SigningMethod, key any, options ...jwt.ParserOption) (c claims, err error) {
	options = append(options, jwt.WithValidMethods([]string{method.Alg()}), jwt.WithStrictDecoding())
	if _, err = jwt.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return key, nil }, options...); err == nil {
		return c, nil
	}
	for _, fault := range tokenFaults {
		if errors.Is(err, fault) {
			return claims{}, refuse("%s", fault)
		}
	}
	return claims{}, refuse("%s", jwt.ErrTokenMalformed)
}
