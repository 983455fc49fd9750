package main

import (
	"github.com/spf13/cobra"

	"github.com/linkhold/linkhold/relay"
)

func newDashboardCommand() *cobra.Command {
	cmd := newAdminCommand("dashboard", "Print a link that opens a running relay's dashboard",
		func(cmd *cobra.Command, admin *relay.Admin, _ []string) (string, error) {
			return admin.DashboardURL(cmd.Context())
		},
		func(cmd *cobra.Command, url string) error { return printResult(cmd, "%s", url) },
	)
	cmd.Long = `Print a link that opens a running relay's dashboard. It works once, within two
minutes, and does not have the admin token in it.`
	cmd.Example = `  xdg-open "$(linkhold relay dashboard)"`
	addDataFlag(cmd)
	return cmd
}
