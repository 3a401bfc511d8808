package collector

import (
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	firmwareMetrics metric.Group

	firmwareInfo    = firmwareMetrics.Add("firmware_info", "The firmware that runs (version), the one in flash that the next reset loads (stored_version), and the board that an image must fit (psid).", "version", "stored_version", "psid")
	firmwarePending = firmwareMetrics.Add("firmware_update_pending", "1 if flash holds another version than the one that runs, so that the card waits for a reset.")
	firmwareTools   = firmwareMetrics.Add("firmware_tools_info", "The firmware tools that are installed: mft or mstflint.", "suite", "version")
)

var firmwareCollector = definition{
	name:    "firmware",
	summary: "Running and stored firmware, from devlink, else `flint`, else the driver, read in the background.",
	metrics: &firmwareMetrics,
	start: func(env Env) collector {
		return perPort(
			fromFeed(env.Hardware.Feeds.Firmware(), writeFirmware),
			fromFeed(env.Hardware.Feeds.FirmwareTools(), func(tools nic.FirmwareTools, sink *metric.Sink) {
				sink.Put(firmwareTools, 1, tools.Suite, tools.Version)
			}),
		)
	},
}

func writeFirmware(firmware nic.Firmware, sink *metric.Sink) {
	sink.Put(firmwareInfo, 1, firmware.Version, firmware.StoredVersion, firmware.PSID)
	if pending, known := firmware.UpdatePending(); known {
		sink.PutBool(firmwarePending, pending)
	}
}
