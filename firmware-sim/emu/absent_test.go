//go:build !mgba || !cgo

package emu_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/linkhold/linkhold/firmware-sim/emu"
	"github.com/linkhold/linkhold/firmware-sim/spi"
)

func TestBuildWithoutTheEmulatorSaysHowToGetIt(t *testing.T) {
	_, err := emu.New(emu.Config{ROM: must(emu.LoadROM(exampleGBA)), Adapter: struct{ spi.Adapter }{}})
	if !errors.Is(err, emu.ErrNoEmulator) || !strings.Contains(err.Error(), "-tags mgba") || emu.Available {
		t.Errorf("got %v", err)
	}
}
