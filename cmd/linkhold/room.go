package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/linkhold/linkhold/relay"
)

func init() { commands = append(commands, newRoomCommand) }

const roomHeader = "CODE\tGAME\tSTATE\tSEATS\tAWAY\tBACKLOG\tAGE\tNODE\tPARAMS"

func newRoomCommand() *cobra.Command {
	list := newAdminCommand("list", "List the rooms, oldest first", listRooms, showList("There is no room.", roomHeader, roomRow))
	list.Flags().String("game", "", "only rooms of the game with this `name` or key")
	return newAdminGroup("room", "Look into a running relay's rooms, close them and kick players", "", list,
		newAdminCommand("show CODE", "Show a room's seats", findRoom, showRoom),
		newAdminCommand("close CODE", "End a room and tell its players", closeRoom, showClosed),
		newAdminCommand("kick CODE SLOT", "Take a player's seat away", kickSeat, showKicked),
	)
}

func listRooms(cmd *cobra.Command, admin *relay.Admin, _ []string) ([]relay.Room, error) {
	return admin.Rooms(cmd.Context(), flagText(cmd, "game"))
}

func findRoom(cmd *cobra.Command, admin *relay.Admin, args []string) (relay.Room, error) {
	return admin.Room(cmd.Context(), args[0])
}

func closeRoom(cmd *cobra.Command, admin *relay.Admin, args []string) (relay.Room, error) {
	room, err := findRoom(cmd, admin, args)
	if err != nil {
		return room, err
	}
	return admin.CloseRoom(cmd.Context(), room)
}

func kickSeat(cmd *cobra.Command, admin *relay.Admin, args []string) (relay.Seat, error) {
	slot, err := strconv.ParseUint(args[1], 10, 8)
	if err != nil {
		return relay.Seat{}, fmt.Errorf(`the slot %q is not a number from "linkhold room show"`, args[1])
	}
	room, err := findRoom(cmd, admin, args)
	if err != nil {
		return relay.Seat{}, err
	}
	return admin.Kick(cmd.Context(), room, uint8(slot))
}

func showRoom(cmd *cobra.Command, r relay.Room) error {
	if err := printRows(cmd.OutOrStdout(), roomHeader, []relay.Room{r}, roomRow); err != nil {
		return err
	}
	return printRows(cmd.OutOrStdout(), "\nSLOT\tNAME\tPRESENCE\tTRANSPORT\tROUND TRIP\tBEHIND\tADDRESS\tACCOUNT\tDEVICE", r.Seats, seatRow)
}

func showClosed(cmd *cobra.Command, r relay.Room) error {
	return printResult(cmd, "Room %s is closed.", r.Code)
}

func showKicked(cmd *cobra.Command, s relay.Seat) error {
	return printResult(cmd, "Kicked %q from slot %d.", s.Name, s.Slot)
}

func roomRow(r relay.Room) []string {
	away := 0
	for _, s := range r.Seats {
		if s.Away {
			away++
		}
	}
	return []string{
		r.Code, r.Game, r.State, fmt.Sprintf("%d/%d", len(r.Seats), r.Capacity), strconv.Itoa(away), strconv.Itoa(r.Backlog),
		time.Since(r.Created).Round(time.Second).String(), r.Node, r.Params,
	}
}

func seatRow(s relay.Seat) []string {
	roundTrip := either(s.RoundTripMS > 0, fmt.Sprintf("%.1f ms", s.RoundTripMS), "")
	return []string{strconv.Itoa(int(s.Slot)), s.Name, presenceText(s), s.Transport, roundTrip, strconv.Itoa(s.Behind), s.Address, s.Account, s.Device}
}

func presenceText(s relay.Seat) string {
	words := []string{either(s.Away, "away ("+s.Reason+")", either(s.Idle, "idle", "present"))}
	if s.HeldMS != nil {
		words = append(words, fmt.Sprintf("held %ds", (*s.HeldMS+999)/1000))
	}
	if s.Master {
		words = append(words, "master")
	}
	return strings.Join(words, ", ")
}
