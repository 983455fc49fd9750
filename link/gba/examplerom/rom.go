// Package examplerom holds Gem Dash, the example game, ready built, so that
// playing it needs no cross-compiler. `make -C link/gba/example` builds it again.
package examplerom

import (
	"bytes"
	_ "embed" // for the ROM
)

//go:embed example.elf
var elf []byte

// ELF returns the game as an ELF file: the ROM in example.gba, with its symbols.
// docs/gba.md lists those that a scenario can use.
func ELF() []byte { return bytes.Clone(elf) }
