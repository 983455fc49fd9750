package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/linkhold/linkhold/firmware-sim/rig/bench"
)

var columns = []string{
	"Room", "Server", "CPU µs a frame", "Over NATS", "Cores: server, load",
	"Latency ms: mean, p99", "Updates a second", "KiB a connection", "Over NATS",
}

func writeHeader(w io.Writer) {
	writeRow(w, columns...)
	fmt.Fprintln(w, strings.Repeat("| --- ", len(columns))+"|")
}

func writeRow(w io.Writer, cells ...string) { fmt.Fprintln(w, "|", strings.Join(cells, " | "), "|") }

func writeRows(w io.Writer, chosen []contender, reports map[string]bench.Report) {
	for _, c := range chosen {
		r, base := reports[c.name], reports[yardstick]
		writeRow(w, fmt.Sprint(r.RoomSize), c.title,
			fmt.Sprintf("%.1f", *r.MicrosPerFrame), ratio(r.MicrosPerFrame, base.MicrosPerFrame),
			fmt.Sprintf("%.2f, %.2f", *r.RelayCores, r.LoadCores),
			fmt.Sprintf("%.1f, %.0f", r.StateLatency.Mean, r.StateLatency.P99), fmt.Sprintf("%.1f", r.UpdatesPerPeerHz),
			fmt.Sprintf("%.1f", *r.BytesPerConnection/1024), ratio(r.BytesPerConnection, base.BytesPerConnection))
	}
}

func ratio(value, base *float64) string {
	if base == nil {
		return ""
	}
	return fmt.Sprintf("%.2f", *value / *base)
}
