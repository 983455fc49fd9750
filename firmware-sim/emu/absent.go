//go:build !mgba || !cgo

package emu

// Available is whether this binary has the emulator. Without it, New returns ErrNoEmulator.
const Available = false

func newMachine(*ROM) (machine, error) { return nil, ErrNoEmulator }
