package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// All that a cluster stores is in one stream, so that a node can renew its
// lease exactly when it can write its rooms. These names are the stored format.
const (
	streamName      = "LINKHOLD"
	storePrefix     = "linkhold.store."
	secretSubject   = storePrefix + "secret"
	registrySubject = storePrefix + "registry"
	leasePrefix     = storePrefix + "node."
	roomPrefix      = storePrefix + "room."
	snapshotPrefix  = storePrefix + "snapshot."
	lockPrefix      = storePrefix + "lock."
)

// requestTimeout bounds one exchange with NATS or another node.
const requestTimeout = 2 * time.Second

// errConflict means that a subject's last message is not the expected one, or that another write to it is under way.
var errConflict = errors.New("another node wrote first")

// A stream reads and writes JSON messages. Reads go to the stream's leader
// and may still be stale, so only a conditional write decides anything.
type stream struct {
	js jetstream.JetStream
	jetstream.Stream
}

// A put is one write.
type put struct {
	subject string
	value   any
	// after is the sequence that the subject's last message must have, 0 for none; unless anyway is set.
	after  uint64
	anyway bool
	// add keeps the subject's earlier messages.
	add bool
	// ttl, unless 0, is when the message goes by itself.
	ttl time.Duration
}

// write returns the message's sequence and size.
func (s stream) write(ctx context.Context, p put) (seq uint64, size int, err error) {
	msg := nats.NewMsg(p.subject)
	if msg.Data, err = json.Marshal(p.value); err != nil {
		return 0, 0, err
	}
	if !p.anyway {
		msg.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(p.after, 10))
	}
	if !p.add {
		msg.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	}
	if p.ttl != 0 {
		msg.Header.Set(jetstream.MsgTTLHeader, max(p.ttl, time.Second).Round(time.Second).String())
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ack, err := s.js.PublishMsg(ctx, msg)
	if isConflict(err) {
		return 0, 0, errConflict
	} else if err != nil {
		return 0, 0, fmt.Errorf("writing to JetStream: %w", err)
	}
	return ack.Sequence, len(msg.Data), nil
}

func isConflict(err error) bool {
	const wrongLastSequence, writeUnderWay = 10071, 10164
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == wrongLastSequence || api.ErrorCode == writeUnderWay)
}

// A message is a stored value. The zero message stands for none.
type message[T any] struct {
	seq     uint64
	subject string
	value   T
}

// last returns a subject's last message.
func last[T any](ctx context.Context, s stream, subject string) (message[T], error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return decode[T](s.GetLastMsgForSubject(ctx, subject))
}

// since returns the messages after seq on the subjects that match, in order.
func since[T any](ctx context.Context, s stream, subjects string, seq uint64) (all []message[T], err error) {
	for {
		one, cancel := context.WithTimeout(ctx, requestTimeout)
		m, err := decode[T](s.GetMsg(one, seq+1, jetstream.WithGetMsgSubject(subjects)))
		if cancel(); err != nil || m.seq == 0 {
			return all, err
		}
		all, seq = append(all, m), m.seq
	}
}

func decode[T any](raw *jetstream.RawStreamMsg, err error) (m message[T], _ error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return m, nil
	} else if err != nil {
		return m, fmt.Errorf("reading from JetStream: %w", err)
	}
	if err := json.Unmarshal(raw.Data, &m.value); err != nil {
		return m, fmt.Errorf("message %d on %s is damaged: %w", raw.Sequence, raw.Subject, err)
	}
	m.seq, m.subject = raw.Sequence, raw.Subject
	return m, nil
}
