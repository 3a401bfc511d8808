package inventory

import "time"

// HardwareOptions says how the cable and the firmware are read.
type HardwareOptions struct {
	// Interval is that of link polling; Timeout that of one run of a firmware tool.
	Interval, Timeout time.Duration
	// Eye asks for eye data, which starts a measurement on some cards.
	Eye bool
}

// Hardware reads the cable and the firmware, each from the best source that the host has.
type Hardware struct {
	inventory *Inventory
	options   HardwareOptions
}

// NewHardware prepares the readers. It reads nothing.
func NewHardware(inv *Inventory, options HardwareOptions) *Hardware {
	return &Hardware{inventory: inv, options: options}
}
