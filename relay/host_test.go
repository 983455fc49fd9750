package relay_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/linkhold/linkhold/relay"
)

// A host is a relay as an operator runs it: on loopback, with a data folder and an admin listener.
type host struct {
	*testing.T
	cfg   relay.Config
	relay *relay.Relay
	admin *relay.Admin
}

func hostConfig(t *testing.T) relay.Config {
	cfg := relay.DefaultConfig()
	cfg.Listen, cfg.AdminListen, cfg.DataDir = "127.0.0.1:0", "127.0.0.1:0", filepath.Join(t.TempDir(), "data")
	return cfg
}

func newHost(t *testing.T, cfg relay.Config) *host {
	h := &host{T: t, cfg: cfg}
	h.relay = must(relay.Start(cfg))(t)
	t.Cleanup(func() { equal(t, h.relay.Close(), nil) })
	h.admin = must(relay.OpenAdmin(cfg.DataDir))(t)
	return h
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func expectError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func (h *host) file(name string) string {
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(h.cfg.DataDir, name)))(h)))
}

func (h *host) bearer() []string { return []string{"Authorization", "Bearer " + h.file("admin.token")} }

// request sends "METHOD PATH" to the admin listener, with headers in pairs.
func (h *host) request(route string, body io.Reader, headers ...string) (status int, answer string) {
	h.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(h.Context(), method, h.file("admin.url")+path, body))(h)
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	equal(h, err, nil)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(h))
}

func (h *host) expectStatus(want int, route, body string, headers ...string) (answer string) {
	h.Helper()
	status, answer := h.request(route, strings.NewReader(body), headers...)
	if status != want {
		h.Fatalf("%s: got %d %s, want %d", route, status, answer, want)
	}
	return answer
}
