package link

import (
	"errors"
	"fmt"
	"strings"

	"github.com/linkhold/linkhold/proto"
)

// The errors that are the client's own. All others, but a context's, are an *Error.
var (
	ErrClosed  = errors.New("the client is closed")
	ErrSeated  = errors.New("the player is already in a room; leave it first")
	ErrBlocked = errors.New("the game has blocked saving and restoring; unblock them first")
	// ErrLost means that nobody knows whether the relay had an event or a request.
	ErrLost = errors.New("the relay's answer never came")
)

// An Error is a refusal or a failure. It wraps its Reason, so
// errors.Is(err, proto.RoomFull) tells which.
type Error struct {
	Reason proto.Reason
	// Differences says, for proto.VersionMismatch, how the build departs from the room's.
	Differences []proto.Difference

	detail error
}

func errorf(reason proto.Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, detail: fmt.Errorf(format, args...)}
}

// Error returns one sentence on the cause.
func (e *Error) Error() string {
	if e.detail != nil {
		return e.detail.Error()
	}
	var differences []string
	for _, d := range e.Differences {
		differences = append(differences, fmt.Sprintf("%v %q", d.Kind, d.Name))
	}
	if differences == nil {
		return e.Reason.Error()
	}
	return fmt.Sprintf("%v (%s)", e.Reason, strings.Join(differences, ", "))
}

// Unwrap returns the Reason, and the port's error if there was one.
func (e *Error) Unwrap() []error {
	if e.detail == nil {
		return []error{e.Reason}
	}
	return []error{e.Reason, e.detail}
}

var (
	errNotSeated   = errorf(proto.NotSeated, "the player is not in a room; create, join or match first")
	errUnsupported = &Error{Reason: proto.Unsupported}
)

func checkSize(what string, size, most int) error {
	if size == 0 {
		return errorf(proto.Malformed, "%s is empty; give it 1 to %d bytes", what, most)
	}
	if size > most {
		return errorf(proto.TooBig, "%s has %d bytes; shorten it to %d", what, size, most)
	}
	return nil
}
