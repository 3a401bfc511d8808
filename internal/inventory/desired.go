package inventory

import (
	"context"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// DevlinkFirmware prepares a feed of the versions that the kernel tells. It runs no tool, and so can be as
// frequent as drift needs. It is no part of a scrape, since devlink waits while a card is flashed.
func DevlinkFirmware(inv *Inventory) func() *Feed[nic.Firmware] {
	return OnDemand(inv, Source[nic.Firmware]{
		Name: SourceFirmware, Interval: settingsInterval, PerCard: true,
		Read: func(_ context.Context, port nic.Port) (nic.Firmware, error) { return inv.Driver.Firmware(port) },
	})
}

// Count says how many of the selected ports each entry matches.
func (inv *Inventory) Count(desired nic.Desired) []nic.Count {
	var ports []nic.Port
	for _, port := range inv.Ports() {
		ports = append(ports, port.Port)
	}
	return desired.Count(ports)
}
