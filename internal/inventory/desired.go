package inventory

import "github.com/mlnx-exporter/mlnx_exporter/internal/nic"

// Count says how many of the selected ports each entry matches.
func (inv *Inventory) Count(desired nic.Desired) []nic.Count {
	var ports []nic.Port
	for _, port := range inv.Ports() {
		ports = append(ports, port.Port)
	}
	return desired.Count(ports)
}
