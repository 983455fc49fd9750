package relay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/linkhold/linkhold/relay"
)

func backedUpHost(t *testing.T) (h *host, backup string) {
	cfg, ctx := hostConfig(t), t.Context()
	cfg.PublicURL = "relay.test:7420"
	h = newHost(t, cfg)
	must(h.admin.AddDevice(ctx, "red", ""))(t)
	must(h.admin.AddDevice(ctx, "bléu", "home"))(t)
	must(h.admin.RevokeDevice(ctx, "red"))(t)
	must(h.admin.AddGame(ctx, "pong", "pong-v1"))(t)
	must(h.admin.DisableGame(ctx, "pong"))(t)
	must(h.admin.AddBan(ctx, "192.0.2.1", "a note"))(t)
	return h, string(must(h.admin.Backup(ctx))(t))
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	equal(t, os.WriteFile(path, []byte(text), 0o600), nil)
	return path
}

func TestARestoredRelayHasTheSameRegistryAndURLs(t *testing.T) {
	h, backup := backedUpHost(t)
	for _, text := range []string{backup, "\uFEFF" + strings.ReplaceAll(backup, "\n", "\r\n")} {
		cfg := h.cfg
		cfg.DataDir = t.TempDir()
		equal(t, relay.RestoreBackup(writeFile(t, text), cfg.DataDir), nil)
		restored := newHost(t, cfg)
		equal(t, restored.relay.Operator().Entries(), h.relay.Operator().Entries())
		equal(t, must(restored.admin.Invite(t.Context(), "bléu"))(t), must(h.admin.Invite(t.Context(), "bléu"))(t))
	}
}

func TestABadBackupIsRefusedBeforeAnythingIsMade(t *testing.T) {
	_, backup := backedUpHost(t)
	edit := func(old, with string) string { return strings.Replace(backup, old, with, 1) }
	for want, text := range map[string]string{
		"not a whole file":  backup[:len(backup)/2],
		"not a file from":   "{}",
		"upgrade Linkhold":  edit(`"linkhold_backup": 1`, `"linkhold_backup": 2, "nodes": []`),
		"secret is damaged": edit(`"secret": "`, `"secret": "0`),
		"there twice":       edit(`"name": "bléu"`, `"name": "red"`),
		`field "revokd"`:    edit(`"revoked": true`, `"revokd": true`),
		"the ban":           edit("192.0.2.1", "192.0.2"),
	} {
		dir := filepath.Join(t.TempDir(), "data")
		expectError(t, relay.RestoreBackup(writeFile(t, text), dir), want)
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: the folder was made", want)
		}
	}
}

func FuzzParseBackup(f *testing.F) {
	f.Add(`{"linkhold_backup":1,"secret":"` + strings.Repeat("ab", 32) + `","games":[{"name":"a","key":"b"}],"bans":[{"target":"::/0"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, entries, err := relay.ParseBackup([]byte(text)); err == nil {
			equal(t, entries.Check(), nil)
		}
	})
}
