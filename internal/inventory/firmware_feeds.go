package inventory

import (
	"context"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Names of the background sources of the cable and the firmware.
const (
	SourcePhy           = "phy"
	SourceModule        = "module"
	SourceTemperature   = "temperature"
	SourceFirmware      = "firmware"
	SourceFirmwareTools = "firmware_tools"
	SourceMlxconfig     = "mlxconfig"
)

// rarely is how many link intervals lie between two readings of what only a person changes.
const rarely = 10

// HardwareFeeds has the background feeds. Each is read only if somebody asks for it before Start.
type HardwareFeeds struct {
	Phy    func() *Feed[nic.Phy]
	Module func() *Feed[nic.Module]
	// MTMP is absent where the driver has hwmon, which is quick enough for a scrape.
	MTMP          func() *Feed[[]nic.Temperature]
	Firmware      func() *Feed[nic.Firmware]
	FirmwareTools func() *Feed[nic.FirmwareTools]
	Mlxconfig     func() *Feed[nic.Mlxconfig]
}

func newHardwareFeeds(h *Hardware) HardwareFeeds {
	inv, often, seldom := h.inventory, h.options.Interval, rarely*h.options.Interval
	return HardwareFeeds{
		Phy:    OnDemand(inv, Source[nic.Phy]{Name: SourcePhy, Interval: often, Read: h.Phy}),
		Module: OnDemand(inv, Source[nic.Module]{Name: SourceModule, Interval: often, Read: h.Module}),
		MTMP: OnDemand(inv, Source[[]nic.Temperature]{
			Name: SourceTemperature, Interval: often, PerCard: true,
			Read: func(ctx context.Context, port nic.Port) ([]nic.Temperature, error) {
				if inv.Driver.HasHwmon(port) {
					return nil, nic.ErrAbsent
				}
				return h.mtmp(ctx, port)
			},
		}),
		Firmware:      OnDemand(inv, Source[nic.Firmware]{Name: SourceFirmware, Interval: seldom, PerCard: true, Read: h.Firmware}),
		FirmwareTools: OnDemand(inv, Source[nic.FirmwareTools]{Name: SourceFirmwareTools, Interval: seldom, PerCard: true, Read: h.FirmwareTools}),
		Mlxconfig:     OnDemand(inv, Source[nic.Mlxconfig]{Name: SourceMlxconfig, Interval: seldom, PerCard: true, Read: h.Mlxconfig}),
	}
}
