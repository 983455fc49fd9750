package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A need is what a rule cannot be checked without.
type need uint8

const (
	extended need = 1 << iota // Linkhold's commands
	online                    // a relay that the adapter reaches
	company                   // a second player, and so the relay's URL
	crowd                     // a third player
	patience                  // two minutes
)

// A rule is one named check of docs/link-protocol.md.
type rule struct {
	name  string
	needs need
	says  string
	check func(*trial)
}

var rules = slices.Concat(framingRules, recordRules, sessionRules, roomRules, eventRules, stateRules)

// A Selection says which rules Conform checks.
type Selection struct {
	// Only, if set, is the start of their names.
	Only string
	// Long adds the rule that takes two minutes.
	Long bool
}

// Conform holds the adapter on a port to the link protocol, and prints a line
// for each rule. Given a Relay, which must be the adapter's, it seats other players there.
func Conform(ctx context.Context, cfg Config, which Selection, out io.Writer) error {
	chosen := slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return !strings.HasPrefix(r.name, which.Only) })
	if len(chosen) == 0 {
		return fmt.Errorf("no check's name starts with %q; the groups are %s", which.Only, strings.Join(groups(), ", "))
	}
	longest := slices.MaxFunc(chosen, func(a, b rule) int { return len(a.name) - len(b.name) })
	e := newExam(ctx, cfg, out, len(longest.name))
	if a := e.findAdapter(); a != nil {
		defer a.close()
		(&inspection{e, a, e.lacking(a, which)}).run(chosen)
	}
	return e.conclude()
}

func groups() (names []string) {
	for _, r := range rules {
		group, _, _ := strings.Cut(r.name, "/")
		names = append(names, group)
	}
	return slices.Compact(names)
}

// A lack is a need that cannot be met. As an error, it is found in the middle of a trial.
type lack struct {
	need need
	why  string
}

func (l lack) Error() string { return l.why }

func (e *exam) lacking(a *adapter, which Selection) (lacks []lack) {
	if a.classic() {
		lacks = append(lacks, lack{extended, "a classic adapter has none of Linkhold's commands"})
	}
	if !e.hasRelay() {
		lacks = append(lacks, lack{company, "it needs a second player; give --relay the URL of the adapter's relay"})
	}
	if e.Relay.Token != "" {
		lacks = append(lacks, lack{crowd, "it needs a third player, and so a relay that admits guests"})
	}
	if !which.Long {
		lacks = append(lacks, lack{patience, "it takes two minutes; add --long"})
	}
	return lacks
}

// An inspection is an exam of one adapter's conformance.
type inspection struct {
	*exam
	adapter *adapter
	lacks   []lack
}

func (in *inspection) run(chosen []rule) {
	if in.adapter.taken() {
		in.fail("session", "the checks would end the console's session", "stop that console, or wait the minute after which the adapter gives up a silent one")
		return
	}
	for _, r := range chosen {
		if in.ctx.Err() != nil || !in.hold(r) {
			return
		}
	}
	if slowest := in.adapter.slowest; slowest > tickPatience {
		in.warn("timing", fmt.Sprintf("the slowest answer took %s or more, which fails a tick", millis(slowest)), "answer every command at once, and do the network's work apart from the port's")
	} else {
		in.pass("timing", "the slowest answer took %s", millis(slowest))
	}
}

// hold checks one rule, and reports whether it is worth going on.
func (in *inspection) hold(r rule) bool {
	if i := slices.IndexFunc(in.lacks, func(l lack) bool { return r.needs&l.need != 0 }); i >= 0 {
		in.mark(skipped, r.name, in.lacks[i].why)
		return true
	}
	err := in.try(r)
	if err == nil {
		return in.pass(r.name, "%s", r.says)
	}
	advice := fmt.Sprintf(`see to it that %s (docs/link-protocol.md); "--only %s" checks it again`, r.says, r.name)
	if l, ok := errors.AsType[lack](err); ok {
		in.lacks, advice = append(in.lacks, l), setUpAdvice[l.need]
	}
	in.fail(r.name, err.Error(), advice)
	return !errors.Is(err, errGone)
}

var setUpAdvice = map[need]string{
	online:  `run "linkhold doctor" without --conformance to see why; a closed relay needs --game`,
	company: "give --relay the URL of the adapter's own relay, with no token or with that of another device",
}
