package impair

import (
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/linkhold/linkhold/proto/transport/memnet"
)

const serverAddr = "10.0.0.1:1"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func withServer(t *testing.T, test func(*testing.T, *Network, net.PacketConn, net.Listener)) {
	synctest.Test(t, func(t *testing.T) {
		world := memnet.New()
		udp, tcp, err := world.Bind(serverAddr)
		if err != nil {
			t.Fatal(err)
		}
		network := New(world.NewHost())
		defer network.Close()
		test(t, network, udp, tcp)
	})
}

var numbers = func() (all []byte) {
	for i := range byte(200) {
		all = append(all, i)
	}
	return all
}()

// cross sends each of the numbers as a packet, and returns those that come within a second.
func cross(from, to net.PacketConn) (got []byte) {
	for _, n := range numbers {
		must(from.WriteTo([]byte{n}, to.LocalAddr()))
	}
	_ = to.SetReadDeadline(time.Now().Add(time.Second))
	for packet := make([]byte, 1); ; got = append(got, packet[0]) {
		if _, _, err := to.ReadFrom(packet); err != nil {
			return got
		}
	}
}

func TestWhatEachFaultDoesToUDP(t *testing.T) {
	all := func(got []byte) bool { return slices.Equal(got, numbers) }
	none := func(got []byte) bool { return len(got) == 0 }
	half := func(got []byte) bool { return len(got) > 70 && len(got) < 130 }
	shuffled := func(got []byte) bool { return len(got) == len(numbers) && !slices.IsSorted(got) }
	for faults, want := range map[Faults][2]func([]byte) bool{
		{BlockTCP: true, MaxUDP: 1}:      {all, all},
		{CutUp: true}:                    {none, all},
		{CutDown: true}:                  {all, none},
		{BlockUDP: true}:                 {none, none},
		{Delay: 999 * time.Millisecond}:  {all, all},
		{Delay: time.Minute}:             {none, none},
		{Jitter: 100 * time.Millisecond}: {shuffled, shuffled},
		{Loss: 0.5}:                      {half, half},
	} {
		withServer(t, func(t *testing.T, network *Network, server net.PacketConn, _ net.Listener) {
			client, _, _ := network.DialUDP(t.Context(), serverAddr)
			network.SetFaults(faults)
			if up, down := cross(client, server), cross(server, client); !want[0](up) || !want[1](down) {
				t.Errorf("%+v let %v up and %v down", faults, up, down)
			}
		})
	}
}

func TestSeedDecidesWhatIsLost(t *testing.T) {
	withServer(t, func(t *testing.T, network *Network, server net.PacketConn, _ net.Listener) {
		client, _, _ := network.DialUDP(t.Context(), serverAddr)
		run := func(seed uint64) []byte {
			network.SetFaults(Faults{Loss: 0.5, Seed: seed})
			return cross(client, server)
		}
		if first, other, again := run(1), run(2), run(1); slices.Equal(first, other) || !slices.Equal(first, again) {
			t.Errorf("seeds 1, 2 and 1 let through %v, %v and %v", first, other, again)
		}
	})
}

func TestRebindChangesTheSourcePort(t *testing.T) {
	withServer(t, func(t *testing.T, network *Network, server net.PacketConn, _ net.Listener) {
		client, _, _ := network.DialUDP(t.Context(), serverAddr)
		before := client.LocalAddr().String()
		network.Rebind()
		if client.LocalAddr().String() == before || len(cross(server, client)) != len(numbers) {
			t.Errorf("%s became %s, or gets no packets", before, client.LocalAddr())
		}
	})
}

func TestOutageHoldsTCPBytesAndTheCloseInOrder(t *testing.T) {
	withServer(t, func(t *testing.T, network *Network, _ net.PacketConn, listener net.Listener) {
		client := must(network.DialTCP(t.Context(), serverAddr))
		network.SetFaults(Faults{CutUp: true, Jitter: time.Second, Loss: 0.5})
		for _, n := range numbers {
			must(client.Write([]byte{n}))
		}
		client.Close()
		start := time.Now()
		time.AfterFunc(time.Minute, func() { network.SetFaults(Faults{}) })
		if got := must(io.ReadAll(must(listener.Accept()))); !slices.Equal(got, numbers) || time.Since(start) != time.Minute {
			t.Errorf("after %v came %v", time.Since(start), got)
		}
	})
}

func TestBlockedTCPDialBacksOff(t *testing.T) {
	withServer(t, func(t *testing.T, network *Network, _ net.PacketConn, _ net.Listener) {
		network.SetFaults(Faults{BlockTCP: true})
		time.AfterFunc(1500*time.Millisecond, func() { network.SetFaults(Faults{}) })
		start := time.Now()
		if must(network.DialTCP(t.Context(), serverAddr)); time.Since(start) != 3*time.Second {
			t.Errorf("the dial took %v", time.Since(start))
		}
	})
}
