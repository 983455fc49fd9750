package bridge

import (
	"context"
	"io"

	"github.com/linkhold/linkhold/link"
	"github.com/linkhold/linkhold/proto"
)

// An output is the one goroutine that prints. When nobody reads, it blocks,
// and the client holds events back; nothing piles up here.
type output struct {
	client   *link.Client
	language language
	to       io.Writer
	broken   func()

	own  chan any // the bridge's own events
	done chan struct{}
	err  error

	status link.Status // the last one printed
	final  *link.Status
}

func startOutput(client *link.Client, lang language, to io.Writer, broken func()) *output {
	o := &output{client: client, language: lang, to: to, broken: broken, own: make(chan any), done: make(chan struct{})}
	go o.run()
	return o
}

// print shows an event after all that the client has by now, so no answer overtakes what led to it.
func (o *output) print(event any) { o.own <- event }

// close is for after the client's. It prints what is left, with the final status last.
func (o *output) close() error {
	close(o.own)
	<-o.done
	return o.err
}

func (o *output) run() {
	defer close(o.done)
	for {
		own, more := o.relayUntilOwn()
		if !more {
			o.relay(context.Background())
			o.writeStatus(*o.final)
			return
		}
		o.write(own)
	}
}

func (o *output) relayUntilOwn() (own any, more bool) {
	waiting, interrupt := context.WithCancel(context.Background())
	go func() {
		own, more = <-o.own
		interrupt()
	}()
	o.relay(waiting)
	<-waiting.Done()
	o.relay(waiting)
	return own, more
}

// relay prints the client's events until there are none and ctx or the client has ended.
func (o *output) relay(ctx context.Context) {
	// State comes last, and never runs out for a slow reader. Once it has gone round, there is nothing else.
	for states := 0; states <= proto.MaxSeats; {
		event, err := o.client.Next(ctx)
		if err != nil {
			return
		}
		if m, ok := event.(link.Message); ok && !m.Reliable && ctx.Err() != nil {
			states++
		} else {
			states = 0
		}
		o.show(event)
	}
}

func (o *output) show(event link.Event) {
	switch status, isStatus := event.(link.Status); {
	case !isStatus:
		o.write(event)
	case status.Connection == link.Failed || status.Connection == link.Disconnected:
		o.final = &status
	default:
		o.writeStatus(status)
	}
}

func (o *output) writeStatus(status link.Status) {
	if status.Connection != o.status.Connection || status.Reason != o.status.Reason {
		o.write(status)
	}
	if status.Stage != o.status.Stage && status.Stage != 0 {
		o.write(stageEvent{"stage", status.Stage.String()})
	}
	o.status = status
}

func (o *output) write(event any) {
	text := o.language.render(event)
	if o.err != nil || len(text) == 0 {
		return
	}
	if _, o.err = o.to.Write(text); o.err != nil {
		o.broken()
	}
}
