package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/linkhold/linkhold/relay/internal/admin"
	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/relay/internal/store"
)

const (
	backupFormat = 1
	// maxBackup holds about a million devices.
	maxBackup = 256 << 20
)

// A backup has no rooms and no snapshots: a seat from the past would resume with a gap.
type backup struct {
	Format int       `json:"linkhold_backup"`
	Made   time.Time `json:"made"`
	Secret string    `json:"secret"`
	registry.Entries
}

func (o *operator) Backup() ([]byte, error) {
	o.log.Info().Msg("making a backup")
	return json.Marshal(backup{backupFormat, time.Now().UTC().Truncate(time.Second), o.secret.Hex(), o.registry.Entries()})
}

// SaveBackup writes the text of a backup to a file that only its owner can read, wholly or not at all.
func SaveBackup(path string, text []byte) error { return auth.WritePrivate(path, text) }

// RestoreBackup makes a data folder from a backup file. It refuses a folder that a relay has used.
func RestoreBackup(path, dataDir string) error {
	secret, entries, err := readBackup(path)
	if err != nil {
		return err
	}
	if auth.HasSecret(dataDir) || store.Exists(dataDir) {
		return fmt.Errorf("the folder %s already has a relay's data; restore into a new folder, or move this one away first", dataDir)
	}
	db, _, err := store.Open(dataDir)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Save(registry.Change{Entries: entries}), secret.Write(dataDir), db.Close()); err != nil {
		return fmt.Errorf("restoring failed half-way (%w); remove the folder %s and try again", err, dataDir)
	}
	return nil
}

func readBackup(path string) (auth.Secret, registry.Entries, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxBackup {
		return auth.Secret{}, registry.Entries{}, fmt.Errorf("%s is too large for a backup, which has at most %d MiB", path, maxBackup>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return auth.Secret{}, registry.Entries{}, err
	}
	secret, entries, err := parseBackup(text)
	if err != nil {
		err = fmt.Errorf("%s cannot be restored: %w", path, err)
	}
	return secret, entries, err
}

func parseBackup(text []byte) (secret auth.Secret, entries registry.Entries, err error) {
	var b backup
	// A field that is not known fails this, but leaves the format read.
	err = admin.Decode(text, &b)
	secret, hasSecret := auth.ParseSecret(b.Secret)
	switch {
	case b.Format > backupFormat:
		err = errors.New("a newer Linkhold made it; upgrade Linkhold")
	case err != nil:
		err = fmt.Errorf(`it is not a whole file from "linkhold relay backup" (%w)`, err)
	case b.Format != backupFormat:
		err = errors.New(`it is not a file from "linkhold relay backup"`)
	case !hasSecret:
		err = errors.New("its secret is damaged")
	default:
		err = b.Check()
	}
	return secret, b.Entries, err
}
