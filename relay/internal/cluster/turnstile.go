package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"time"
)

// A turnstile is a mutex for work that waits on the network, so waiting for it can end too.
type turnstile chan struct{}

func newTurnstile() turnstile { return make(turnstile, 1) }

func (t turnstile) pass(ctx context.Context, work func() error) error {
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// turnstiles keep apart the work on one key, and seldom that on two.
type turnstiles [64]turnstile

func newTurnstiles() (all turnstiles) {
	for i := range all {
		all[i] = newTurnstile()
	}
	return all
}

func (all *turnstiles) of(key string) turnstile {
	return all[crc32.ChecksumIEEE([]byte(key))%uint32(len(all))]
}

// token makes a subject's token of users' text.
func token(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

const (
	// lockTTL frees the lock of a node that died with it.
	lockTTL  = 2 * time.Second
	lockPoll = 5 * time.Millisecond
)

// InTurn runs work while no other node runs work for the same key. The lock
// can run out under a slow holder, so nothing but tidiness may depend on it.
func (n *Node) InTurn(ctx context.Context, key string, work func()) error {
	subject := lockPrefix + token(key)
	return n.matching.of(key).pass(ctx, func() error {
		seq, err := n.lock(ctx, subject)
		if err != nil {
			return err
		}
		work()
		_, _, _ = n.stream.write(n.ctx, put{subject: subject, value: false, after: seq, ttl: lockTTL}) // or it runs out
		return nil
	})
}

func (n *Node) lock(ctx context.Context, subject string) (uint64, error) {
	for {
		locked, err := last[bool](ctx, n.stream, subject)
		if err != nil {
			return 0, err
		}
		if !locked.value {
			seq, _, err := n.stream.write(ctx, put{subject: subject, value: true, after: locked.seq, ttl: lockTTL})
			if !errors.Is(err, errConflict) {
				return seq, err
			}
		}
		if !pause(ctx, lockPoll) {
			return 0, ctx.Err()
		}
	}
}
