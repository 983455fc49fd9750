package emu

import "time"

// A machine is an emulated GBA. It is not safe for concurrent use.
type machine interface {
	// run emulates until there is something to handle.
	run() stop
	reset()
	free()

	// cycles counts on through a reset.
	cycles() uint64
	// text is the line of a stopLog, or the cause of a stopCrash.
	text() string
	// pixels has four bytes for each: red, green, blue and one unused. They belong to the machine.
	pixels() []byte
	setKeys(Keys)
	// tookKeys reports whether the ROM has read the keys since the last call.
	tookKeys() bool
	read(address uint32) byte
	write(address uint32, value byte)

	// offered is the ROM's word at a stopTransfer, which waits until complete is called.
	offered() uint32
	complete(word uint32)
	// offerAgain repeats the stopTransfer if the ROM is still waiting.
	offerAgain()
}

// A stop is why a machine's run returned.
type stop int

const (
	stopFrame stop = iota
	stopTransfer
	stopLog
	stopCrash
)

const (
	cyclesPerSecond = 1 << 24
	cyclesPerFrame  = 280896
)

// FrameTime is how long a GBA shows each frame: it runs at 59.73 a second.
const FrameTime = cyclesPerFrame * time.Second / cyclesPerSecond

// elapsed returns the console's own time.
func elapsed(m machine) time.Duration {
	seconds, rest := m.cycles()/cyclesPerSecond, m.cycles()%cyclesPerSecond
	return time.Duration(seconds)*time.Second + time.Duration(rest)*time.Second/cyclesPerSecond
}
