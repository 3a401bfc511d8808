package inventory

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-kit/log/level"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mft"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// HardwareOptions says how the cable and the firmware are read.
type HardwareOptions struct {
	// Interval is that of link polling; Timeout that of one run of a firmware tool.
	Interval, Timeout time.Duration
	// Eye asks for eye data, which starts a measurement on some cards.
	Eye bool
}

// Hardware reads the cable and the firmware, each from the best source that the host has.
//
// Its methods read once. They give nic.ErrAbsent where no source is there (mft.ErrNotInstalled where a tool
// would do), nic.ErrBusy while a job or another process has the card, and a value along with nic.ErrPartial.
type Hardware struct {
	// Tools is for those who hold the card themselves.
	Tools *mft.Tools
	Feeds HardwareFeeds

	inventory *Inventory
	options   HardwareOptions
	missing   sync.Once
	// spare holds, by PCI address, the spareReport that one reader left for the other.
	spare sync.Map
	// emptyAt holds, by PCI address, the time at which the port's cage was found empty.
	emptyAt sync.Map
}

// NewHardware prepares the readers. It reads nothing.
func NewHardware(inv *Inventory, options HardwareOptions) *Hardware {
	h := &Hardware{Tools: mft.New(inv.Host), inventory: inv, options: options}
	h.Feeds = newHardwareFeeds(h)
	return h
}

// Timeout is how long a firmware tool may take to read a card.
func (h *Hardware) Timeout() time.Duration { return h.options.Timeout }

// withTool runs a tool in the card's turn. Its time starts when the turn does.
func withTool[T any](ctx context.Context, h *Hardware, port nic.Port, tool mft.Tool, read func(context.Context, mft.Device) (T, error)) (value T, err error) {
	// The tools cannot open a VF or an SF, and a trimmed snapshot may not give a port's address.
	if port.Kind != nic.PF || port.PCI == "" {
		return value, nic.ErrAbsent
	}
	if err := h.Tools.Require(tool); err != nil {
		h.missing.Do(func() {
			level.Warn(h.inventory.Logger).Log("msg", "A firmware tool is missing. Bit error ratios and mlxconfig need the tools; all that the kernel offers is still read", "err", err)
		})
		return value, err
	}
	err = h.inventory.WithCard(ctx, port.Card, func(lock host.Lock) error {
		ctx, cancel := context.WithTimeout(ctx, h.options.Timeout)
		defer cancel()
		value, err = read(ctx, mft.Device{PCI: port.PCI, Lock: lock})
		return err
	})
	return value, err
}

// orElse turns to a second source where the first gave nothing. Where both fail, a fault outweighs an absence.
func orElse[T any](value T, err error, second func() (T, error)) (T, error) {
	if usable(err) {
		return value, err
	}
	value, secondErr := second()
	switch {
	case usable(secondErr), errors.Is(secondErr, nic.ErrBusy), errors.Is(err, nic.ErrAbsent):
		return value, secondErr
	case errors.Is(secondErr, nic.ErrAbsent):
		return value, err
	default:
		return value, fmt.Errorf("%w; %w", err, secondErr)
	}
}

// spareReport is a run of mlxlink, which tells of the physical layer and of the module at once.
type spareReport struct {
	mft.LinkReport
	readFor string
	at      time.Time
}

// link saves a run where it can: a recent report that was made for one source serves another, once.
func (h *Hardware) link(ctx context.Context, port nic.Port, source string) (mft.LinkReport, error) {
	return withTool(ctx, h, port, mft.Link, func(ctx context.Context, device mft.Device) (mft.LinkReport, error) {
		if kept, found := h.spare.LoadAndDelete(port.PCI); found {
			if spare := kept.(spareReport); spare.readFor != source && time.Since(spare.at) < max(h.options.Interval/2, time.Second) {
				return spare.LinkReport, nil
			}
		}
		report, err := h.Tools.Link(ctx, device, h.options.Eye)
		if err == nil {
			h.spare.Store(port.PCI, spareReport{report, source, time.Now()})
		}
		return report, err
	})
}

// present gives a part of mlxlink's report, or nic.ErrAbsent where the report lacks it.
func present[T any](part *T, err error) (value T, _ error) {
	switch {
	case err != nil:
		return value, err
	case part == nil:
		return value, nic.ErrAbsent
	default:
		return *part, nil
	}
}

// Phy reads a port's physical layer with mlxlink.
func (h *Hardware) Phy(ctx context.Context, port nic.Port) (nic.Phy, error) {
	report, err := h.link(ctx, port, SourcePhy)
	return present(report.Phy, err)
}

// Module reads a port's module from its own memory, else with mlxlink. An empty cage is nic.ErrAbsent.
func (h *Hardware) Module(ctx context.Context, port nic.Port) (nic.Module, error) {
	module, memoryErr := h.moduleMemory(port)
	module, err := orElse(module, memoryErr, func() (nic.Module, error) {
		report, err := h.link(ctx, port, SourceModule)
		return present(report.Module, err)
	})
	// The readings of a module that was pulled must go at once, whatever keeps mlxlink from saying so too.
	if err != nil && errors.Is(memoryErr, mlx5.ErrNoModule) {
		return module, memoryErr
	}
	return module, err
}

// moduleMemory asks an empty cage rarely while the link stays down: most drivers write an error to the kernel's log each time.
func (h *Hardware) moduleMemory(port nic.Port) (nic.Module, error) {
	if at, empty := h.emptyAt.Load(port.PCI); empty && port.Kind == nic.PF && time.Since(at.(time.Time)) < rarely*h.options.Interval {
		if link, _ := h.inventory.Driver.LinkState(port); link.Up != nil && !*link.Up {
			return nic.Module{}, mlx5.ErrNoModule
		}
	}
	module, err := h.inventory.Driver.Module(port)
	if errors.Is(err, mlx5.ErrNoModule) {
		h.emptyAt.Store(port.PCI, time.Now())
	} else if err == nil {
		h.emptyAt.Delete(port.PCI)
	}
	return module, err
}

// Temperatures reads a port's sensors from hwmon, else the chip's from the MTMP register.
func (h *Hardware) Temperatures(ctx context.Context, port nic.Port) ([]nic.Temperature, error) {
	if h.inventory.Driver.HasHwmon(port) {
		return h.inventory.Driver.Temperatures(port)
	}
	return h.mtmp(ctx, port)
}

func (h *Hardware) mtmp(ctx context.Context, port nic.Port) ([]nic.Temperature, error) {
	sensor, err := withTool(ctx, h, port, mft.Reg, h.Tools.Temperature)
	if err != nil {
		return nil, err
	}
	return []nic.Temperature{sensor}, nil
}

// Firmware reads a card's versions from devlink, else with flint, else only the running one from the driver.
func (h *Hardware) Firmware(ctx context.Context, port nic.Port) (nic.Firmware, error) {
	firmware, err := h.inventory.Driver.Firmware(port)
	firmware, err = orElse(firmware, err, func() (nic.Firmware, error) { return withTool(ctx, h, port, mft.Flint, h.Tools.Firmware) })
	if err == nil || errors.Is(err, nic.ErrBusy) {
		return firmware, err
	}
	running, driverErr := h.inventory.Driver.RunningFirmware(port)
	switch {
	case driverErr != nil:
		return nic.Firmware{}, err
	case errors.Is(err, nic.ErrAbsent):
		return running, nil
	default:
		return running, fmt.Errorf("%w: the version in flash is unknown: %w", nic.ErrPartial, err)
	}
}

// Mlxconfig reads a card's non-volatile settings.
func (h *Hardware) Mlxconfig(ctx context.Context, port nic.Port) (nic.Mlxconfig, error) {
	return withTool(ctx, h, port, mft.Config, h.Tools.Config)
}

// Register reads one of mft.Registers.
func (h *Hardware) Register(ctx context.Context, port nic.Port, name string, indexes mft.Fields) (mft.Fields, error) {
	return withTool(ctx, h, port, mft.Reg, func(ctx context.Context, device mft.Device) (mft.Fields, error) {
		return h.Tools.Register(ctx, device, name, indexes)
	})
}

// FirmwareTools says which tools are installed. A snapshot that was made by hand tells only in mlxlink's report.
func (h *Hardware) FirmwareTools(ctx context.Context, port nic.Port) (nic.FirmwareTools, error) {
	tools, err := withTool(ctx, h, port, h.Tools.Any(), h.Tools.Suite)
	if errors.Is(err, nic.ErrAbsent) {
		report, err := h.link(ctx, port, SourceFirmwareTools)
		return present(report.Tools, err)
	}
	return tools, err
}
