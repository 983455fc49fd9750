package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/linkhold/linkhold/relay"
)

// newAdminGroup returns a command whose subcommands call a running relay's admin API.
func newAdminGroup(use, short, long string, subcommands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Long: long,
		Args: cobra.NoArgs, // so that a mistyped subcommand fails
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, cmd := range subcommands {
		addDataFlag(cmd)
		cmd.Flags().Bool("json", false, "print JSON")
		group.AddCommand(cmd)
	}
	return group
}

func addDataFlag(cmd *cobra.Command) {
	cmd.Flags().String("data", relay.DefaultConfig().DataDir, "the relay's data `folder`")
}

func flagText(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

// newAdminCommand returns a command that makes one call, and prints its result by show or as JSON.
func newAdminCommand[T any](use, short string, call func(*cobra.Command, *relay.Admin, []string) (T, error), show func(*cobra.Command, T) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: argsAsUsed,
		RunE: func(cmd *cobra.Command, args []string) error {
			admin, err := relay.OpenAdmin(flagText(cmd, "data"))
			if err != nil {
				return err
			}
			result, err := call(cmd, admin, args)
			if err != nil {
				return err
			}
			if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
				return printJSON(cmd, result)
			}
			return show(cmd, result)
		},
	}
}

// argsAsUsed wants one argument for each word after the command's name in its usage line.
func argsAsUsed(cmd *cobra.Command, args []string) error {
	if len(args) != len(strings.Fields(cmd.Use))-1 {
		return fmt.Errorf("usage: %s", cmd.UseLine())
	}
	return nil
}

func printResult(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format+"\n", args...)
	return err
}

// The controls that JSON leaves as they are. A terminal may obey them.
var upperControls = regexp.MustCompile(`[\x7F-\x9F]`)

func printJSON(cmd *cobra.Command, result any) error {
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return printResult(cmd, "%s", upperControls.ReplaceAllStringFunc(string(text), func(c string) string { return fmt.Sprintf(`\u%04x`, []rune(c)[0]) }))
}

// showList prints a list as a table, or says on standard error what to do about an empty one.
func showList[T any](empty, header string, row func(T) []string) func(*cobra.Command, []T) error {
	return func(cmd *cobra.Command, list []T) error {
		if len(list) == 0 {
			cmd.PrintErrln(empty)
			return nil
		}
		return printRows(cmd.OutOrStdout(), header, list, row)
	}
}

func printRows[T any](out io.Writer, header string, list []T, row func(T) []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, item := range list {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = cellText(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// cellText keeps a player's text from driving the terminal.
func cellText(s string) string {
	quoted := strconv.QuoteToGraphic(s)
	return cmp.Or(quoted[1:len(quoted)-1], "-")
}

func dateText(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
