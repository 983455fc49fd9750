// Command bench runs one load in turn against Linkhold, nats-server with TLS and
// a plain UDP fan-out, each in a process of its own, and prints the ratios as
// Markdown. docs/performance.md explains the figures.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/linkhold/linkhold/firmware-sim/rig/bench"
	"github.com/linkhold/linkhold/proto"
)

// A plan is what the flags ask for.
type plan struct {
	bench.Load
	sizes    []int
	only     string
	rounds   int
	procs    int
	profiles string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	p := plan{Load: bench.DefaultLoad(), sizes: []int{2, 4, 8}}
	flag.IntVar(&p.Players, "players", 400, "how many players")
	flag.IntVar(&p.TickHz, "tick-hz", p.TickHz, "ticks a second")
	flag.DurationVar(&p.Duration, "duration", 5*time.Second, "how long to measure each server")
	flag.DurationVar(&p.WarmUp, "warm-up", p.WarmUp, "how long to play before that")
	flag.Func("room-sizes", "the `sizes` to measure (default 2,4,8)", p.setSizes)
	flag.StringVar(&p.only, "only", "", "measure only these `servers`, of "+strings.Join(names(), ","))
	flag.IntVar(&p.rounds, "rounds", 1, "measure each server this often, and keep its run with the median CPU time")
	flag.IntVar(&p.procs, "procs", 1, "GOMAXPROCS of each server")
	flag.StringVar(&p.profiles, "profiles", "", "`folder` for each server's CPU profile")
	serve := flag.String("serve", "", "be this `server`; the command starts itself so")
	flag.Parse()
	if *serve != "" {
		return serveAs(*serve)
	}
	if flag.NArg() > 0 || p.rounds < 1 || p.procs < 1 {
		return errors.New("it takes no arguments, and -rounds and -procs must be at least 1; see -help")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return p.run(ctx)
}

func (p *plan) setSizes(list string) error {
	p.sizes = nil
	for text := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || size < proto.MinSeats || size > proto.MaxSeats {
			return fmt.Errorf("%q is not a number from %d to %d", text, proto.MinSeats, proto.MaxSeats)
		}
		p.sizes = append(p.sizes, size)
	}
	return nil
}

func (p plan) run(ctx context.Context) error {
	chosen, err := choose(p.only)
	if err != nil {
		return err
	}
	writeHeader(os.Stdout)
	for _, p.RoomSize = range p.sizes {
		reports, err := p.compare(ctx, chosen)
		if err != nil {
			return err
		}
		writeRows(os.Stdout, chosen, reports)
	}
	return nil
}

// compare takes the servers in turn within each round, so that a slow minute falls on them all.
func (p plan) compare(ctx context.Context, chosen []contender) (map[string]bench.Report, error) {
	runs := map[string][]bench.Report{}
	for round := range p.rounds {
		for _, c := range chosen {
			fmt.Fprintf(os.Stderr, "rooms of %d, round %d: %s\n", p.RoomSize, round+1, c.title)
			report, err := p.measure(ctx, c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.title, err)
			}
			runs[c.name] = append(runs[c.name], report)
		}
	}
	medians := map[string]bench.Report{}
	for name, reports := range runs {
		slices.SortFunc(reports, func(a, b bench.Report) int { return cmp.Compare(*a.MicrosPerFrame, *b.MicrosPerFrame) })
		medians[name] = reports[len(reports)/2]
	}
	return medians, nil
}

func (p plan) measure(ctx context.Context, c contender) (bench.Report, error) {
	if p.profiles != "" {
		p.Profile = filepath.Join(p.profiles, fmt.Sprintf("%s-%d.prof", c.name, p.RoomSize))
	}
	report, err := c.measure(ctx, p.Load, func() *exec.Cmd {
		cmd := exec.Command(os.Args[0], "-serve", c.name)
		cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(p.procs)), os.Stderr
		return cmd
	})
	if err == nil && report.StatesDelivered == 0 {
		err = errors.New("no state was delivered")
	}
	return report, cmp.Or(err, report.Err())
}
