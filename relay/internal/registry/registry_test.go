package registry

import (
	"errors"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

type storeFunc func(Change) error

func (f storeFunc) Save(c Change) error { return f(c) }

func newRegistry() *Registry { return New(storeFunc(func(Change) error { return nil }), Entries{}) }

func TestNothingChangesUnlessItIsStored(t *testing.T) {
	full := errors.New("disk full")
	r := New(storeFunc(func(Change) error { return full }), Entries{Devices: []Device{{Name: "red"}}})
	if _, err := r.RevokeDevice("red"); !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}
	if d, _ := r.Device("red"); d.Revoked {
		t.Fatal("the device is revoked only until a restart")
	}
}

func TestOnlyOneOfManyGetsAName(t *testing.T) {
	r := newRegistry()
	var added atomic.Int32
	var all sync.WaitGroup
	for range 50 {
		all.Go(func() {
			if _, err := r.AddDevice("red", ""); err == nil {
				added.Add(1)
			}
		})
	}
	if all.Wait(); added.Load() != 1 {
		t.Fatalf("%d devices got the name", added.Load())
	}
}

func TestNamesAndKeysThatWouldMisleadAreRefused(t *testing.T) {
	r := newRegistry()
	for _, name := range []string{"", "..", " red", "red\r", "a\x1b[2J", "a\u202Eb", "a\xFF", "guest:a", strings.Repeat("a", 65)} {
		if _, err := r.AddDevice(name, "home"); !errors.Is(err, ErrInvalid) {
			t.Errorf("the name %q got %v", name, err)
		}
	}
	if _, err := r.AddDevice("red", "user:blue"); !errors.Is(err, ErrInvalid) {
		t.Errorf("an account system's account got %v", err)
	}
	if _, err := r.AddGame("pong", strings.Repeat("k", 64)); !errors.Is(err, ErrInvalid) {
		t.Errorf("a key that no HELLO can carry got %v", err)
	}
	if _, err := r.AddGame("ポン: 2", strings.Repeat("k", 63)); err != nil {
		t.Error(err)
	}
}

func TestWhatABanCovers(t *testing.T) {
	for _, ban := range []struct{ target, in, out string }{
		{"192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"},
		{"::ffff:192.0.2.1", "192.0.2.1", "192.0.2.0"},
		{"192.0.2.77/24", "192.0.2.255", "192.0.3.0"},
		{"2001:db8::1", "2001:db8::ffff:2", "2001:db8:0:1::1"},
		{"2001:db8::1/128", "2001:db8::1", "2001:db8::2"},
	} {
		r := newRegistry()
		if _, err := r.AddBan(ban.target, ""); err != nil {
			t.Fatal(err)
		}
		if !r.Banned("", netip.MustParseAddr(ban.in)) || r.Banned(ban.target, netip.MustParseAddr(ban.out)) || r.Banned("", netip.Addr{}) {
			t.Errorf("%+v does not hold", ban)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	for _, seed := range []string{"192.0.2.1", "fe80::1%eth0", "10.0.0.1/8", "user:red", "guest:" + strings.Repeat("Ab", 16)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if target, err := parseTarget(text); err == nil {
			if err := (Ban{Target: target}).check(); err != nil {
				t.Fatalf("%q became %q: %v", text, target, err)
			}
		}
	})
}
