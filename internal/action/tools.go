package action

import (
	"context"
	"path/filepath"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mft"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// ToolActions are the actions that run firmware tools.
type ToolActions struct {
	Mlxconfig *Action[nic.MlxconfigSettings]
	Firmware  *Action[api.FirmwareRequest]
	Reset     *Action[api.ResetRequest]
	Registers *Action[RegisterRequest]
	Images    *Images
}

// RegisterTools adds the kinds that run firmware tools to an engine. Without allowBurn no image is taken or burned.
func RegisterTools(e *Engine, hardware *inventory.Hardware, allowBurn bool) ToolActions {
	k := toolKind{hardware}
	images := &Images{engine: e, hardware: hardware, allowBurn: allowBurn}
	return ToolActions{
		Images: images,
		Mlxconfig: Register(e, Traits{
			Name: api.KindMlxconfig, Scope: config.ScopeMLXConfig, Tools: true, Refresh: []string{inventory.SourceMlxconfig},
		}, mlxconfigKind{k}),
		Firmware: Register(e, Traits{
			Name: api.KindFirmware, Scope: config.ScopeFirmware, Tools: true, Slow: true, Refresh: []string{inventory.SourceFirmware},
		}, firmwareKind{k, images}),
		Reset: Register(e, Traits{
			Name: api.KindReset, Scope: config.ScopeReset, Tools: true, Slow: true,
			Refresh: []string{
				inventory.SourceFirmware, inventory.SourceFirmwareTools, inventory.SourceMlxconfig, inventory.SourcePhy,
				inventory.SourceModule, inventory.SourceTemperature, inventory.SourceECN, inventory.SourceGID,
			},
		}, resetKind{k}),
		Registers: Register(e, Traits{Name: api.KindRegisters, Scope: config.ScopeRegister, Tools: true, Volatile: true}, registerKind{k}),
	}
}

// toolKind is what those kinds share.
type toolKind struct{ hardware *inventory.Hardware }

func (t *Task) device() mft.Device { return mft.Device{PCI: t.Port.PCI, Lock: t.Lock} }

// ask runs a tool that may be stopped when its time is up.
func ask[T any](ctx context.Context, k toolKind, t *Task, read func(context.Context, mft.Device) (T, error)) (value T, err error) {
	if t.Port.Kind != nic.PF {
		return value, nic.Invalid("device", "%s is a virtual function, which the firmware tools cannot open; name a physical port of its card", t.Port.Name())
	}
	ctx, cancel := context.WithTimeout(ctx, k.hardware.Timeout())
	defer cancel()
	return read(ctx, t.device())
}

// runToEnd runs a tool that nothing may stop, with its output in the job's folder.
func (k toolKind) runToEnd(t *Task, call mft.Call, log string) error {
	dir, err := t.WorkDir()
	if err != nil {
		return err
	}
	wait, err := k.hardware.Tools.Start(t.device(), call, filepath.Join(dir, log))
	if err != nil {
		return err
	}
	return wait()
}

// outcome judges the tool that runToEnd started before the exporter died.
func (k toolKind) outcome(t *Task, tool mft.Tool, log string) error {
	dir, err := t.WorkDir()
	if err != nil {
		return err
	}
	return k.hardware.Tools.Outcome(tool, filepath.Join(dir, log))
}
