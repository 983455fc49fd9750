// Package pemfile reads the keys and certificates that an operator names.
package pemfile

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"os"
)

// Read returns a file's text without the byte-order mark that would hide its first block.
func Read(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\uFEFF")), err
}

// Block returns the bytes of a file's only block, which must be of one type.
func Block(path, kind string) ([]byte, error) {
	text, err := Read(path)
	if err != nil {
		return nil, err
	}
	block, rest := pem.Decode(text)
	if second, _ := pem.Decode(rest); block == nil || block.Type != kind || second != nil {
		return nil, fmt.Errorf("%s must hold one PEM block, which starts with -----BEGIN %s-----", path, kind)
	}
	return block.Bytes, nil
}
