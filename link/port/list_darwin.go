package port

import (
	"strings"

	"go.bug.st/serial"
)

// USB details need cgo here, so the driver's name for a port has to do.
func listPorts() (ports []Info, err error) {
	names, err := serial.GetPortsList()
	for _, name := range names {
		// Each port is listed twice; its tty.* name waits for a carrier.
		if device, ok := strings.CutPrefix(name, "/dev/cu."); ok {
			ports = append(ports, Info{Name: name, USB: strings.Contains(strings.ToLower(device), "usb")})
		}
	}
	return ports, err
}
