package relay

import "github.com/linkhold/linkhold/proto"

// Close stores what is pending, tells every adapter to come back, and stops. No seat is lost.
func (r *Relay) Close() error {
	return r.stop(func() {
		r.journal.Close()
		if r.node != nil {
			r.node.Resign() // first, so that the adapters find their rooms free to be taken
		}
		r.door.each(func(s *session) { s.end(proto.RelayRestarting) })
	})
}

// Kill stops the relay as a crash does, with no last write and no last word.
func (r *Relay) Kill() error {
	return r.stop(func() {
		if _ = r.udp.Close(); r.node != nil {
			r.node.Kill()
		}
		r.door.each((*session).abort)
		r.journal.Kill()
	})
}

func (r *Relay) stop(endSessions func()) (err error) {
	r.stopOnce.Do(func() {
		r.closeToNewcomers(&r.stopping)
		r.cancel()
		r.loops.Wait()
		for _, room := range r.lobby.all() {
			room.stopTimer()
		}
		endSessions()
		r.sessions.Wait()
		r.closeListeners()
		err = r.closeData()
	})
	return err
}

// closeListeners closes as much as Start came to open.
func (r *Relay) closeListeners() {
	if r.listener != nil {
		_ = r.listener.Close() // after Kill, one socket is closed already
	}
	if r.certs != nil {
		r.certs.Close()
	}
	if r.admin != nil {
		r.admin.Close()
	}
}
