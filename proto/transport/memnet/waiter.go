package memnet

import (
	"os"
	"sync"
	"time"
)

// A waiter is where one kind of call on one socket blocks. All of a Net's
// waiters share its lock, which is what makes Kill one step.
type waiter struct {
	sync.Cond
	deadline time.Time
	timer    *time.Timer
}

// await blocks, with the lock released, until ready or the deadline.
func (w *waiter) await(ready func() bool) error {
	for {
		if !w.deadline.IsZero() && !time.Now().Before(w.deadline) {
			return os.ErrDeadlineExceeded
		}
		if ready() {
			return nil
		}
		w.Wait()
	}
}

func (w *waiter) setDeadline(t time.Time) error {
	w.L.Lock()
	defer w.L.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.deadline = t; !t.IsZero() {
		w.timer = time.AfterFunc(time.Until(t), func() {
			w.L.Lock()
			defer w.L.Unlock()
			w.Broadcast()
		})
	}
	return nil
}
