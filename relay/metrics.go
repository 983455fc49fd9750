package relay

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/linkhold/linkhold/proto"
	"github.com/linkhold/linkhold/seat"
)

const maxScrapes = 4

// metrics count what happens. Every label's value is a word of the relay's own.
type metrics struct {
	joins, resumes, drops, removals, refusals *prometheus.CounterVec

	stalls  prometheus.Counter
	commits prometheus.Histogram
	// These are for the dashboard's charts.
	allDrops, allResumes atomic.Uint64
}

func newMetrics() *metrics {
	return &metrics{
		joins:    counters("joins", "Seats taken.", "kind", string(seat.Joined), string(seat.Restored)),
		resumes:  counters("resumes", "Attempts to resume a seat.", "outcome", "resumed", "refused", "limited", "deferred"),
		drops:    counters("drops", "Seats that lost their connection.", "reason", proto.ConnectionLost.String(), proto.Timeout.String()),
		removals: counters("removals", "Seats that ended.", "reason", proto.Left.String(), proto.SeatExpired.String()),
		refusals: counters("refusals", "Connections that were not admitted.", "reason", proto.AuthFailed.String(), proto.UnknownGame.String(), proto.RelayFull.String()),
		stalls:   prometheus.NewCounter(prometheus.CounterOpts{Name: "linkhold_stalls_total", Help: "Seats that stopped taking events."}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "linkhold_commit_seconds", Help: "The time that a commit to the store took.", Buckets: prometheus.ExponentialBuckets(0.00025, 2, 14),
		}),
	}
}

// counters starts the usual values at 0, since a rate misses the first event of a new series.
func counters(name, help, label string, usual ...string) *prometheus.CounterVec {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "linkhold_" + name + "_total", Help: help}, []string{label})
	for _, value := range usual {
		vec.WithLabelValues(value)
	}
	return vec
}

func (m *metrics) count(c seat.Change) {
	switch c.Kind {
	case seat.Joined, seat.Restored:
		m.joins.WithLabelValues(string(c.Kind)).Inc()
	case seat.Resumed:
		m.resumes.WithLabelValues("resumed").Inc()
		m.allResumes.Add(1)
	case seat.Dropped:
		m.drops.WithLabelValues(c.Reason.String()).Inc()
		m.allDrops.Add(1)
	case seat.Stalled:
		m.stalls.Inc()
	case seat.Removed:
		m.removals.WithLabelValues(c.Reason.String()).Inc()
	}
}

// countResume counts a resume that failed, and passes its refusal on. The room counts the others.
func (m *metrics) countResume(refusal proto.Reason) proto.Reason {
	switch refusal {
	case proto.NoReason:
	case proto.TooFast:
		m.resumes.WithLabelValues("limited").Inc()
	case proto.StoreUnavailable:
		m.resumes.WithLabelValues("deferred").Inc()
	default:
		m.resumes.WithLabelValues("refused").Inc()
	}
	return refusal
}

func (m *metrics) countRefusal(why proto.Reason) { m.refusals.WithLabelValues(why.String()).Inc() }
func (m *metrics) timeCommit(took time.Duration) { m.commits.Observe(took.Seconds()) }

func (r *Relay) metricsHandler() http.Handler {
	m, all := r.metrics, prometheus.NewRegistry()
	shed := prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "linkhold_shed_total", Help: "TCP connections and opening QUIC packets that the relay was too busy for."},
		func() float64 { return float64(r.listener.Shed()) },
	)
	all.MustRegister(
		m.joins, m.resumes, m.drops, m.removals, m.refusals, m.stalls, m.commits, shed, prometheus.CollectorFunc(r.collectGauges),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(all, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}

func (r *Relay) collectGauges(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("linkhold_"+name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	now, failing := r.sample(), 0
	if r.storeHealth() != nil {
		failing = 1
	}
	for presence, seats := range map[string]int{"present": now.Present, "away": now.Away} {
		gauge("seats", "Seats that are occupied.", seats, prometheus.Labels{"presence": presence})
	}
	gauge("connections", "Open connections of adapters.", now.Connections, nil)
	gauge("rooms", "Rooms.", now.Rooms, nil)
	gauge("backlog_events", "Events that some seat has yet to take.", now.Backlog, nil)
	gauge("store_failing", "1 while the store cannot be written.", failing, nil)
	if r.node != nil {
		r.collectCluster(out)
	}
}

func (r *Relay) collectCluster(out chan<- prometheus.Metric) {
	self := prometheus.Labels{"node": r.node.Name()}
	metric := func(name, help string, kind prometheus.ValueType, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("linkhold_cluster_"+name, help, nil, self), kind, value)
	}
	counts := r.node.Counts()
	metric("nodes", "Nodes that have a lease, as this one sees it.", prometheus.GaugeValue, float64(counts.Nodes))
	metric("rooms_owned", "Rooms that this node owns.", prometheus.GaugeValue, float64(counts.Rooms))
	metric("tunnels", "Players forwarded to or from another node.", prometheus.GaugeValue, float64(counts.Tunnels))
	metric("rooms_taken_total", "Rooms that this node took over.", prometheus.CounterValue, float64(counts.RoomsTaken))
	metric("rooms_lost_total", "Rooms that were taken from this node while it ran.", prometheus.CounterValue, float64(counts.RoomsLost))
}
