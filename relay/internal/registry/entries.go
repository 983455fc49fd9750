package registry

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/linkhold/linkhold/proto"
)

// These start the accounts that the registry does not hold. Its own have no colon.
const (
	GuestPrefix = "guest:"
	UserPrefix  = "user:"
)

// Limits, in bytes.
const (
	maxName = 64
	maxNote = 200
	// MaxSubject bounds the name that an account system gives an account.
	MaxSubject = 255
)

// A Device is an adapter that was given a token.
type Device struct {
	Name    string `json:"name"`
	Account string `json:"account"`
	// ID is new each time a name is added, so an earlier token never fits it.
	ID      string    `json:"id"`
	Added   time.Time `json:"added"`
	Revoked bool      `json:"revoked"`
}

// A Game is a game key that the relay serves.
type Game struct {
	Name     string    `json:"name"`
	Key      string    `json:"key"`
	Added    time.Time `json:"added"`
	Disabled bool      `json:"disabled"`
}

// A Ban keeps an account or a range of addresses out.
type Ban struct {
	Target string    `json:"target"`
	Note   string    `json:"note"`
	Added  time.Time `json:"added"`
}

// Entries are some or all of a registry.
type Entries struct {
	Devices []Device `json:"devices"`
	Games   []Game   `json:"games"`
	Bans    []Ban    `json:"bans"`
}

// The kinds of refusal, for errors.Is.
var (
	ErrInvalid  = errors.New("invalid")
	ErrExists   = errors.New("exists")
	ErrNotFound = errors.New("not found")
)

type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Refuse returns an error of one of the kinds, with a sentence of its own.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// Check returns the first thing in e that a Registry would not have written.
func (e Entries) Check() error {
	seen := map[[2]string]bool{}
	var err error
	note := func(what, name string, fault error) {
		if fault == nil && seen[[2]string{what, name}] {
			fault = errors.New("it is there twice")
		}
		if seen[[2]string{what, name}] = true; err == nil && fault != nil {
			err = fmt.Errorf("the %s %q: %w", what, name, fault)
		}
	}
	for _, d := range e.Devices {
		note("device", d.Name, d.check())
	}
	for _, g := range e.Games {
		note("game", g.Name, g.check())
		note("game key", g.Key, nil)
	}
	for _, b := range e.Bans {
		note("ban", b.Target, b.check())
	}
	return err
}

func (d Device) check() error {
	if strings.Contains(d.Name+d.Account, ":") {
		return Refuse(ErrInvalid, "the name of a device or an account cannot have a colon")
	}
	return cmp.Or(checkName("device's name", d.Name), checkName("account", d.Account), checkName("device's id", d.ID))
}

func (g Game) check() error {
	if g.Key == "" {
		return Refuse(ErrInvalid, "the game key is empty")
	}
	return cmp.Or(checkName("game's name", g.Name), checkText("game key", g.Key, proto.MaxGameKey))
}

func (b Ban) check() error {
	target, err := parseTarget(b.Target)
	if err == nil && target != b.Target {
		return Refuse(ErrInvalid, "it must be written %q", target)
	}
	return cmp.Or(err, checkText("note", b.Note, maxNote))
}

func checkName(what, name string) error {
	if !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return Refuse(ErrInvalid, "the %s needs at least one letter or digit", what)
	}
	return checkText(what, name, maxName)
}

func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return Refuse(ErrInvalid, "the %s has %d bytes; the most is %d", what, len(text), limit)
	case strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || !unicode.IsGraphic(r) }):
		return Refuse(ErrInvalid, "the %s %q has a character that cannot be printed", what, text)
	case strings.TrimSpace(text) != text:
		return Refuse(ErrInvalid, "the %s %q starts or ends with a space", what, text)
	}
	return nil
}

// parseTarget returns the one spelling of what a ban names.
func parseTarget(text string) (string, error) {
	text = strings.TrimSpace(text)
	if hash, ok := strings.CutPrefix(strings.ToLower(text), GuestPrefix); ok {
		if len(hash) != 32 || strings.Trim(hash, "0123456789abcdef") != "" {
			return "", Refuse(ErrInvalid, `a guest is "guest:" and 32 hex digits; copy it from "linkhold room show" or the log`)
		}
		return GuestPrefix + hash, nil
	}
	if subject, ok := strings.CutPrefix(text, UserPrefix); ok && subject != "" {
		return text, CheckSubject(subject)
	}
	if prefix, ok := parseRange(text); ok {
		return rangeTarget(prefix), nil
	}
	// Not quoted, since it may be a guest's token.
	return "", Refuse(ErrInvalid, "a ban names guest:ID, user:ID, an IP address or a range such as 192.0.2.0/24; to keep a device out, revoke it")
}

// CheckSubject returns why an account system's name for an account could not be shown and banned.
func CheckSubject(subject string) error { return checkText("account", subject, MaxSubject) }

// parseRange takes a lone IPv6 address for its /64, all of which one customer has.
func parseRange(text string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = addr.Unmap()
		prefix, err := addr.Prefix(min(addr.BitLen(), 64))
		return prefix, err == nil
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err == nil && !prefix.Addr().Is4In6()
}

func rangeTarget(p netip.Prefix) string {
	if p.Addr().Is4() && p.IsSingleIP() {
		return p.Addr().String()
	}
	return p.String()
}

// IsOutside reports whether an account is a guest's or an account system's, and so has no Device.
func IsOutside(account string) bool {
	return strings.HasPrefix(account, GuestPrefix) || strings.HasPrefix(account, UserPrefix)
}
