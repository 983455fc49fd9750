package port

import (
	"strings"

	"go.bug.st/serial/enumerator"
)

func listPorts() (ports []Info, err error) {
	details, err := enumerator.GetDetailedPortsList()
	for _, d := range details {
		ports = append(ports, Info{
			Name: d.Name, USB: d.IsUSB, VID: strings.ToLower(d.VID), PID: strings.ToLower(d.PID),
			Serial: d.SerialNumber, Product: d.Product,
		})
	}
	return ports, err
}
