package transport_test

import (
	"strings"
	"testing"

	"github.com/linkhold/linkhold/proto/transport"
)

func TestAURLMayNameSeveralNodes(t *testing.T) {
	text := "linkhold://to,ken@a.example:1,[2001:db8::1]:2,192.0.2.1:3?pin=" + strings.Repeat("A", 43)
	u, err := transport.ParseURL(text)
	if nodes := u.Nodes(); err != nil || u.String() != text || len(nodes) != 3 ||
		nodes[1] != (transport.URL{Token: "to,ken", Addr: "[2001:db8::1]:2", Pin: u.Pin}) {
		t.Fatalf("got %+v, %v", u, err)
	}
	for text, want := range map[string]string{
		"linkhold://a:1,b":    "no port",
		"linkhold://a:1,":     "no host",
		"linkhold://a:1, b:2": "a space",
		"linkhold://" + strings.Repeat("a:1,", 32) + "a:1": "more than 32",
	} {
		if _, err := transport.ParseURL(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
