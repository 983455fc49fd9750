//go:build !unix

package firmware

import (
	"errors"
	"os"
)

func openPTY() (master, slave *os.File, err error) { return nil, nil, errors.ErrUnsupported }

func releaseClaim(*os.File) {}
