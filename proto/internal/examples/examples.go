// Package examples reads the byte-for-byte examples in the docs, for tests to check.
package examples

import (
	"bytes"
	"encoding/hex"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var block = regexp.MustCompile("(?s)```example(.*?)```")

// Read returns the examples of a page by name. Each is a line of a name and hex bytes, where 00×8 is a run.
func Read(t testing.TB, path string) map[string][]byte {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	found := map[string][]byte{}
	for _, match := range block.FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(strings.TrimSpace(match[1])) {
			words := strings.Fields(line)
			for _, word := range words[1:] {
				found[words[0]] = append(found[words[0]], run(t, word)...)
			}
		}
	}
	return found
}

func run(t testing.TB, word string) []byte {
	value, times, isRun := strings.Cut(word, "×")
	if !isRun {
		times = "1"
	}
	b, hexErr := hex.DecodeString(value)
	count, countErr := strconv.Atoi(times)
	if hexErr != nil || countErr != nil {
		t.Fatalf("%q is neither a byte nor a run", word)
	}
	return bytes.Repeat(b, count)
}
