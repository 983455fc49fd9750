package relay

import (
	"cmp"
	"fmt"

	"github.com/linkhold/linkhold/proto"
)

func (r *Relay) storeHealthChanged(err error) {
	r.clock.setPaused(failingStore, err != nil)
	if err != nil {
		r.log.Error().Err(err).Msg("the store is failing: nothing is acknowledged and holds are paused until it works")
		return
	}
	r.log.Info().Msg("the store works again")
}

// Health returns why the relay cannot now keep new promises, or nil.
func (r *Relay) Health() error {
	if err := r.deaf.Load(); err != nil {
		return *err
	}
	return r.storeHealth()
}

func (r *Relay) storeHealth() error {
	err := r.journal.Err()
	if r.node != nil {
		err = cmp.Or(r.node.Err(), err)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", proto.StoreUnavailable, err)
	}
	return nil
}
