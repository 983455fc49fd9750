package bench

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/linkhold/linkhold/proto/tick"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay"
)

// ServeRelay is Serve for an open relay with the default settings and a store on disk.
func ServeRelay(in io.Reader, out io.Writer) error {
	return Serve(in, out, func(s Settings) (string, error) {
		cfg := relay.DefaultConfig()
		cfg.Open, cfg.Listen, cfg.DataDir, cfg.Immediate = true, s.Listen, s.Dir, s.Immediate
		cfg.NATS = relay.NATS{URL: s.NATS, Replicas: s.Replicas}
		r, err := relay.Start(cfg)
		if err != nil {
			return "", err
		}
		return r.URL(), nil
	})
}

func (r *run) startRelay(listen string) error {
	server, err := StartServer(r.Command(), Settings{Listen: listen, Dir: r.dir, Immediate: r.Immediate})
	if err != nil {
		return fmt.Errorf("starting the relay: %w", err)
	}
	r.server = server
	url, err := transport.ParseURL(server.Address)
	if r.url.Addr == "" {
		r.url = url
	}
	return err
}

// killRelay kills the relay, starts it again, and waits for every player to notice and resume.
func (r *run) killRelay(ctx context.Context, consoles []*console) (*Recovery, error) {
	r.say("killing the relay")
	killed := time.Now()
	r.server.Kill()
	ctx, cancel := context.WithTimeout(ctx, 2*relay.DefaultConfig().Hold)
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer cancel()
	var resumes histogram
	for _, c := range consoles {
		waiting.Go(func() {
			if err := c.awaitResume(ctx); err != nil {
				r.ledger.history.Fault("a player did not resume after the kill: %v", err)
				return
			}
			resumes.add(time.Since(killed))
		})
	}
	if err := r.startRelay(r.url.Addr); err != nil {
		return nil, err
	}
	waiting.Wait()
	recovery := &Recovery{Resumed: int(resumes.count.Load())}
	if times := resumes.summary(); times != nil {
		recovery.Seconds = times.Max / 1000
	}
	return recovery, nil
}

func (c *console) awaitResume(ctx context.Context) error {
	if err := c.await(ctx, func(r tick.Report) bool { return !connected(r) }); err != nil {
		return err
	}
	return c.await(ctx, func(r tick.Report) bool { return connected(r) && r.InRoom })
}
