package collector

import (
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	pcieMetrics metric.Group

	pcieWidth        = pcieMetrics.Add("pcie_link_width", "Lanes that the PCIe link trained to. Fewer than the card has means a narrow slot or a bad contact.")
	pcieMaxWidth     = pcieMetrics.Add("pcie_link_max_width", "PCIe lanes that the card has.")
	pcieTransfers    = pcieMetrics.Add("pcie_link_transfers_per_second", "Speed that each PCIe lane trained to.")
	pcieMaxTransfers = pcieMetrics.Add("pcie_link_max_transfers_per_second", "Highest speed of each of the card's PCIe lanes.")
	pcieErrors       = pcieMetrics.Add("pcie_errors_total", "PCIe errors that the kernel was told of (AER): correctable, nonfatal or fatal.", "type")
)

var pcieCollector = definition{
	name:    "pcie",
	summary: "PCIe width, speed and errors, from sysfs.",
	metrics: &pcieMetrics,
	start: func(env Env) collector {
		return perPort(func(port *inventory.Port, sink *metric.Sink) error {
			pcie, err := env.Inventory.Driver.PCIe(port.Port)
			putKnown(sink, pcieWidth, pcie.Width)
			putKnown(sink, pcieMaxWidth, pcie.MaxWidth)
			putKnown(sink, pcieTransfers, pcie.Transfers)
			putKnown(sink, pcieMaxTransfers, pcie.MaxTransfers)
			for _, severity := range nic.PCIeSeverities {
				if total, ok := pcie.Errors[severity]; ok {
					sink.Put(pcieErrors, float64(total), severity)
				}
			}
			return err
		})
	},
}
