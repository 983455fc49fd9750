package port

import (
	"os"
	"path/filepath"
	"strings"
)

// The serial library's own list opens every built-in UART and resets its
// speed, which would disturb an adapter there. sysfs tells all without that.
func listPorts() ([]Info, error) { return listSysfs("/sys/class/tty") }

func listSysfs(class string) (ports []Info, err error) {
	devices, err := filepath.Glob(filepath.Join(class, "*", "device"))
	for _, device := range devices {
		tty := filepath.Dir(device)
		if attribute(tty, "type") == "0" {
			continue // a name reserved for a UART that is not there
		}
		info := Info{Name: "/dev/" + filepath.Base(tty)}
		if usb, ok := usbDevice(device); ok {
			info.USB, info.VID, info.PID = true, attribute(usb, "idVendor"), attribute(usb, "idProduct")
			info.Serial, info.Product = attribute(usb, "serial"), attribute(usb, "product")
		}
		ports = append(ports, info)
	}
	return ports, err
}

// usbDevice returns the folder of the USB device that a tty's device is part of.
func usbDevice(device string) (string, bool) {
	dir, err := filepath.EvalSymlinks(device)
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if attribute(dir, "idVendor") != "" {
			return dir, true
		}
	}
	return "", false
}

func attribute(dir, name string) string {
	value, _ := os.ReadFile(filepath.Join(dir, name)) // most are optional
	return strings.TrimSpace(string(value))
}
