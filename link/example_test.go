package link_test

import (
	"context"
	"fmt"
	"log"
	"time"

	firmware "github.com/linkhold/linkhold/firmware-sim"
	"github.com/linkhold/linkhold/link"
	"github.com/linkhold/linkhold/proto/transport"
	"github.com/linkhold/linkhold/relay"
)

// Two players meet in a room, and one sends the other an event.
func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	settings := relay.DefaultConfig()
	settings.Listen, settings.Open, settings.Memory = "127.0.0.1:0", true, relay.NewMemory()
	server := must(relay.Start(settings))
	defer server.Close()

	// With a real adapter, Port is &port.Roaming{Baud: tick.DefaultBaud}.
	red := must(link.Connect(ctx, link.Config{Game: "chess", Port: softAdapter(ctx, server.URL(), "red")}))
	defer red.Close()
	blue := must(link.Connect(ctx, link.Config{Game: "chess", Port: softAdapter(ctx, server.URL(), "blue")}))
	defer blue.Close()

	room := must(red.Create(ctx, link.RoomOptions{Players: 2}))
	must(blue.Join(ctx, room.Code))
	if err := red.SendEvent(ctx, []byte("e2 e4")); err != nil {
		log.Panic(err)
	}

	for {
		switch event := must(blue.Next(ctx)).(type) {
		case link.Room:
			room = event
		case link.Message:
			sender, _ := room.Seat(event.From)
			fmt.Printf("%s played %s\n", sender.Name, event.Data)
			return
		}
	}
	// Output: red played e2 e4
}

// softAdapter runs an adapter in this process until ctx ends, and returns the cable to it.
func softAdapter(ctx context.Context, url, name string) link.Port {
	adapter := must(firmware.New(firmware.Config{Relay: must(transport.ParseURL(url)), Name: name}))
	cable := new(link.Cable)
	end := cable.AdapterEnd()
	go func() {
		defer adapter.Close()
		if err := adapter.ServeSerial(ctx, end); err != nil {
			log.Print(err)
		}
	}()
	return cable
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
