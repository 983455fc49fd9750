package relay

import (
	"net/http"

	"github.com/linkhold/linkhold/relay/internal/admin"
)

// Operator lets tests in virtual time administer a relay, which has no admin listener there.
func (r *Relay) Operator() admin.Service { return &operator{Relay: r} }

func (r *Relay) Metrics() http.Handler { return r.metricsHandler() }

var (
	ParseBackup    = parseBackup
	ParsePublicURL = parsePublicURL
)
