package store

import (
	"testing"

	"github.com/linkhold/linkhold/relay/internal/registry"
)

func sampleRegistry() registry.Entries {
	return registry.Entries{
		Devices: []registry.Device{{Name: "bléu", Account: "team", ID: "id1", Added: created, Revoked: true}, {Name: "red", Account: "team", ID: "id2", Added: created}},
		Games:   []registry.Game{{Name: "Pong'; DROP TABLE games", Key: "007", Added: created, Disabled: true}},
		Bans:    []registry.Ban{{Target: "192.0.2.0/24", Note: "guessing", Added: created}},
	}
}

func TestTheRegistryComesBackAsItWasLastSaved(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *subject) {
		earlier := sampleRegistry()
		earlier.Devices[0].Revoked, earlier.Games[0].Disabled = false, false
		earlier.Bans = append(earlier.Bans, registry.Ban{Target: "192.0.2.1", Added: created})
		check(t, s.Backend.(registry.Store).Save(registry.Change{Entries: earlier}))
		s.reopen()
		check(t, s.Backend.(registry.Store).Save(registry.Change{Entries: sampleRegistry(), Lifted: []string{"192.0.2.1"}}))
		expectContents(t, s.reopen(), Contents{Registry: sampleRegistry()})
	})
}
