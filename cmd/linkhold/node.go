package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/linkhold/linkhold/relay"
)

func init() { commands = append(commands, newNodeCommand) }

func newNodeCommand() *cobra.Command {
	const header = "NODE\tCONNECTIONS\tROOMS\tPRESENT\tAWAY\tSTATE"
	return newAdminGroup("node", "Look at the nodes of a cluster", "",
		newAdminCommand("list", "List the nodes and what each owns", listNodes, showList("This relay is in no cluster.", header, nodeRow)))
}

func listNodes(cmd *cobra.Command, admin *relay.Admin, _ []string) ([]relay.Node, error) {
	return admin.Nodes(cmd.Context())
}

func nodeRow(n relay.Node) []string {
	return []string{
		n.Name, strconv.Itoa(n.Connections), strconv.Itoa(n.Rooms), strconv.Itoa(n.Present), strconv.Itoa(n.Away),
		either(n.Problem == "", "ready", n.Problem) + either(n.Self, " (this one)", ""),
	}
}
