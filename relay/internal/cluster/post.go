package cluster

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	postPrefix = "linkhold.tunnel."
	// maxMessage and maxWaitingMessages bound what waits for one node. Past that, records are lost.
	maxMessage         = 32 << 10
	maxWaitingMessages = 256
	pingEvery          = time.Second
)

// The post carries every tunnel's records. Those that wait for one node leave as one message.
type post struct {
	wake chan struct{}

	mu      sync.Mutex
	waiting map[string][][]byte // messages, by node

	tunnelsMu sync.RWMutex
	tunnels   map[uint64]*Tunnel
}

func newPost() post {
	return post{wake: make(chan struct{}, 1), waiting: map[string][][]byte{}, tunnels: map[uint64]*Tunnel{}}
}

// send never blocks, so a room may call it under its lock.
func (p *post) send(node string, r record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	messages := p.waiting[node]
	if len(messages) == 0 || len(messages[len(messages)-1]) >= maxMessage {
		if len(messages) == maxWaitingMessages {
			return
		}
		messages = append(messages, nil)
		p.waiting[node] = messages
	}
	messages[len(messages)-1] = r.append(messages[len(messages)-1])
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *post) takeWaiting() map[string][][]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting := p.waiting
	p.waiting = map[string][][]byte{}
	return waiting
}

func (p *post) get(id uint64) *Tunnel {
	p.tunnelsMu.RLock()
	defer p.tunnelsMu.RUnlock()
	return p.tunnels[id]
}

// set removes the tunnel for nil.
func (p *post) set(id uint64, t *Tunnel) {
	p.tunnelsMu.Lock()
	defer p.tunnelsMu.Unlock()
	if p.tunnels[id] = t; t == nil {
		delete(p.tunnels, id)
	}
}

func (p *post) all() []*Tunnel {
	p.tunnelsMu.RLock()
	defer p.tunnelsMu.RUnlock()
	return slices.Collect(maps.Values(p.tunnels))
}

func (n *Node) servePost() error {
	_, err := n.conn.Subscribe(postPrefix+n.id, func(msg *nats.Msg) {
		for r := range records(msg.Data) {
			n.deliver(r)
		}
	})
	if err == nil {
		n.tasks.Go(n.keepPublishing)
		n.tasks.Go(n.keepPinging)
	}
	return err
}

func (n *Node) deliver(r record) {
	if t := n.post.get(r.tunnel); t != nil {
		t.receive(r)
	} else if node, greeting, ok := bytes.Cut(r.body, []byte(" ")); ok && r.kind == kindOpen {
		n.host.Accept(n.post.open(r.tunnel, string(node), false), greeting)
	}
}

func (n *Node) keepPublishing() {
	for stopped := false; !stopped; {
		select {
		case <-n.post.wake:
		case <-n.ctx.Done():
			stopped = true
		}
		for node, messages := range n.post.takeWaiting() {
			for _, message := range messages {
				_ = n.conn.Publish(postPrefix+node, message) // a loss shows as a gap
			}
		}
	}
}

func (n *Node) keepPinging() {
	for pause(n.ctx, pingEvery) {
		for _, t := range n.post.all() {
			t.ping()
		}
	}
}
