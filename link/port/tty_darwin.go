package port

import "golang.org/x/sys/unix"

const joinGroupCommand = "sudo dseditgroup -o edit -a $USER %s"

// isExclusive cannot be asked here; open refuses all but root.
func isExclusive(int) bool { return false }

func dropOutput(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCOFLUSH) }
