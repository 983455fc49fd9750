package relay

import (
	"errors"

	"github.com/linkhold/linkhold/relay/internal/auth"
	"github.com/linkhold/linkhold/relay/internal/registry"
	"github.com/linkhold/linkhold/relay/internal/store"
)

// Memory is a data folder in memory, for simulations. Relays that use one in
// turn see each other's key and rooms, as after a restart.
type Memory struct {
	// Intercept, if set, is called in place of each commit, to delay or fail it.
	// Set it only while no relay runs.
	Intercept func(commit func()) error

	secret auth.Secret
	store  *store.Memory
}

// NewMemory returns an empty Memory with a new key.
func NewMemory() *Memory { return &Memory{secret: auth.NewSecret(), store: new(store.Memory)} }

// ForgetRooms empties m but for its key. Call it only while no relay runs.
func (m *Memory) ForgetRooms() { m.store = new(store.Memory) }

type interceptedStore struct {
	*store.Memory
	intercept func(commit func()) error
}

func (s interceptedStore) Commit(b *store.Batch) error {
	if s.intercept == nil {
		return s.Memory.Commit(b)
	}
	var err error
	return errors.Join(s.intercept(func() { err = s.Memory.Commit(b) }), err)
}

// data is an opened data folder.
type data struct {
	secret   auth.Secret
	backend  store.Backend
	registry registry.Store
	contents store.Contents
	close    func() error
}

func openData(cfg Config) (data, error) {
	if m := cfg.Memory; m != nil {
		return data{m.secret, interceptedStore{m.store, m.Intercept}, m.store, m.store.Contents(), func() error { return nil }}, nil
	}
	// The store comes first, because it locks the folder.
	db, contents, err := store.Open(cfg.DataDir)
	if err != nil {
		return data{}, err
	}
	secret, err := auth.LoadSecret(cfg.DataDir)
	if err != nil {
		return data{}, errors.Join(err, db.Close())
	}
	return data{secret, db, db, contents, db.Close}, nil
}
