package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	firmware "github.com/linkhold/linkhold/firmware-sim"
)

const simLineHelp = "wifi off, wifi on, udp off, udp on, tcp off, tcp on, rebind, reboot"

// simFaults are the faults that flags and lines of input put on an adapter.
type simFaults struct {
	outageAfter, outageFor time.Duration

	mu     sync.Mutex
	faults firmware.Faults
}

func (s *simFaults) addFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&s.faults.Delay, "delay", 0, "delay added to the network each way")
	flags.DurationVar(&s.faults.Jitter, "jitter", 0, "the most that is added to --delay at random")
	flags.Float64Var(&s.faults.Loss, "loss", 0, "`share` of packets lost each way, from 0 to 1")
	flags.DurationVar(&s.outageFor, "outage", 0, "lose the network once, for this long")
	flags.DurationVar(&s.outageAfter, "outage-after", 0, "how long after the start --outage begins")
}

func (s *simFaults) check() error {
	switch loss := s.faults.Loss; {
	case min(s.faults.Delay, s.faults.Jitter, s.outageFor, s.outageAfter) < 0:
		return errors.New("--delay, --jitter, --outage and --outage-after must not be negative")
	case s.outageAfter > 0 && s.outageFor == 0:
		return errors.New("--outage-after needs --outage, to say how long the outage lasts")
	case loss >= 0 && loss <= 1:
		return nil
	}
	return fmt.Errorf("--loss %v is not from 0 to 1; for 5%% write 0.05", s.faults.Loss)
}

// inject starts the faults. They end with the process, since nothing can interrupt a read of its input.
func (s *simFaults) inject(ctx context.Context, adapter *firmware.Adapter, input io.Reader) {
	log := zerolog.Ctx(ctx)
	adapter.SetFaults(s.faults)
	if s.outageFor > 0 {
		time.AfterFunc(s.outageAfter, func() { s.obey(adapter, log, "wifi off") })
		time.AfterFunc(s.outageAfter+s.outageFor, func() { s.obey(adapter, log, "wifi on") })
	}
	keepRunningInBackground()
	go s.follow(adapter, log, input)
}

func (s *simFaults) follow(adapter *firmware.Adapter, log *zerolog.Logger, input io.Reader) {
	lines := bufio.NewScanner(input)
	for number := 1; lines.Scan(); number++ {
		words := strings.Fields(strings.ToLower(strings.TrimPrefix(lines.Text(), "\uFEFF")))
		if len(words) > 0 && !s.obey(adapter, log, strings.Join(words, " ")) {
			log.Warn().Int("line", number).Str("text", lines.Text()).Msg("not understood; try " + simLineHelp)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		log.Warn().Msg("a line of input is over 64 KiB, so no more are read")
	}
}

func (s *simFaults) obey(adapter *firmware.Adapter, log *zerolog.Logger, order string) (understood bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch off := strings.HasSuffix(order, " off"); order {
	case "wifi off", "wifi on":
		s.faults.CutUp, s.faults.CutDown = off, off
	case "udp off", "udp on":
		s.faults.BlockUDP = off
	case "tcp off", "tcp on":
		s.faults.BlockTCP = off
	case "rebind":
		adapter.Rebind()
	case "reboot":
		adapter.Reboot()
	default:
		return false
	}
	adapter.SetFaults(s.faults)
	log.Info().Str("fault", order).Msg("done")
	return true
}
