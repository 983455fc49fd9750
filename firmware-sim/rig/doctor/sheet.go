package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
)

// A grade is how a check came out.
type grade string

const (
	passed  grade = "ok"
	warned  grade = "warn"
	failed  grade = "FAIL"
	skipped grade = "skip"
	waiting grade = "..." // not out yet
)

// A sheet prints each check as it ends, and keeps the advice for last.
type sheet struct {
	out       io.Writer
	nameWidth int
	// interrupted silences the sheet: a check that is cut short has found nothing.
	interrupted func() error

	grades   []grade
	remedy   string // for the first failure
	cautions []string
	writeErr error
}

func (s *sheet) pass(name, format string, args ...any) bool {
	s.mark(passed, name, fmt.Sprintf(format, args...))
	return true
}

func (s *sheet) warn(name, finding, advice string) bool {
	s.mark(warned, name, finding)
	if !slices.Contains(s.cautions, advice) {
		s.cautions = append(s.cautions, advice)
	}
	return true
}

func (s *sheet) fail(name, finding, advice string) bool {
	if s.count(failed) == 0 {
		s.remedy = advice
	}
	s.mark(failed, name, finding)
	return false
}

func (s *sheet) mark(g grade, name, finding string) {
	s.grades = append(s.grades, g)
	s.line(g, name, finding)
}

func (s *sheet) line(g grade, name, finding string) {
	s.print(fmt.Sprintf("%-4s  %-*s  %s", g, s.nameWidth, name, finding))
}

func (s *sheet) heading(text string) {
	if len(s.grades) > 0 {
		s.print("")
	}
	s.print(text + ":")
}

func (s *sheet) count(g grade) (n int) {
	for _, other := range s.grades {
		if other == g {
			n++
		}
	}
	return n
}

func (s *sheet) conclude() error {
	s.print("")
	if s.remedy != "" {
		s.print("What to do: " + s.remedy + ".")
	}
	for _, advice := range s.cautions {
		s.print("Worth doing: " + advice + ".")
	}
	s.print(fmt.Sprintf("%d ok, %d with a warning, %d failed, %d skipped.", s.count(passed), s.count(warned), s.count(failed), s.count(skipped)))
	switch {
	case s.interrupted() != nil:
		return fmt.Errorf("the checks were cut short: %w", s.interrupted())
	case s.count(failed) > 0:
		return ErrFailed
	}
	return s.writeErr
}

// print keeps what an adapter or a certificate says from driving the terminal.
func (s *sheet) print(line string) {
	if s.interrupted() == nil && s.writeErr == nil {
		_, s.writeErr = fmt.Fprintln(s.out, strings.Map(printable, line))
	}
}

func printable(r rune) rune {
	if !unicode.IsPrint(r) {
		return ' '
	}
	return r
}

// splitAdvice parts a sentence of the form "cause; what to do", as ports and adapters give them.
func splitAdvice(sentence, otherwise string) (finding, advice string) {
	if i := strings.LastIndex(sentence, "; "); i >= 0 {
		return sentence[:i], sentence[i+len("; "):]
	}
	return sentence, otherwise
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
