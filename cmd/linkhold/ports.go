package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/linkhold/linkhold/link/port"
)

func init() { commands = append(commands, newPortsCommand) }

func newPortsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ports",
		Short: "List the serial ports that an adapter may be on",
		Long: `Lists this machine's serial ports, without opening any. "linkhold bridge" looks
for an adapter on the USB ones; name any other with --port. The pty of
"linkhold sim" is not listed: that command prints its path.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ports, err := port.List()
			if err != nil {
				return err
			}
			if len(ports) == 0 {
				cmd.PrintErrln(`There is no serial port. Plug an adapter in, or start one with "linkhold sim".`)
				return nil
			}
			return printPorts(cmd.OutOrStdout(), ports)
		},
	}
}

func printPorts(out io.Writer, ports []port.Info) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PORT\tUSB\tSERIAL\tPRODUCT")
	for _, p := range ports {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Name, usbID(p), deviceText(p.Serial), deviceText(p.Product))
	}
	return table.Flush()
}

func usbID(p port.Info) string {
	switch {
	case !p.USB:
		return "no"
	case p.VID == "":
		return "yes"
	}
	return p.VID + ":" + p.PID
}

// deviceText escapes what a device says of itself.
func deviceText(s string) string { return cmp.Or(strings.Trim(strconv.Quote(s), `"`), "-") }
