package port

import "golang.org/x/sys/unix"

const joinGroupCommand = "sudo usermod -aG %s $USER"

func isExclusive(fd int) bool {
	exclusive, err := unix.IoctlGetUint32(fd, unix.TIOCGEXCL)
	return err == nil && exclusive != 0
}

func dropOutput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCOFLUSH) }
