// Command linkhold puts Game Boy Advance homebrew online and keeps a player's
// seat when the network fails. Run "linkhold help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commands holds a constructor from each command's file.
var commands []func() *cobra.Command

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends a clean stop that takes too long.
	context.AfterFunc(ctx, stop)
	err := newRoot().ExecuteContext(ctx)
	stop()
	if err == nil {
		return
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "linkhold:", err)
	}
	os.Exit(1)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "linkhold",
		Short: "Online play for Game Boy Advance homebrew that keeps a player's seat",
		Long: `Linkhold puts Game Boy Advance homebrew online and keeps a player's seat when
the network fails. Start with "linkhold demo".

Every flag can also be set in the environment: --tick-hz is LINKHOLD_TICK_HZ.`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := flagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			return setUpLog(cmd)
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	addLogFlag(root)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

// flagsFromEnvironment fills in the flags that the command line left out. They
// do not count as Changed, so a flag that was typed can outrank them.
func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "LINKHOLD_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if value == "" || flag.Changed {
			return
		}
		if cause := flag.Value.Set(value); cause != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, cause))
		}
	})
	return err
}
