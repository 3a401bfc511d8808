package mlx5

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/eeprom"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5/wire"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// ErrNoModule says that the cage is empty. It is a kind of nic.ErrAbsent.
var ErrNoModule = fmt.Errorf("no module answers: %w", nic.ErrAbsent)

// Module reads the memory of a port's module. That needs CAP_NET_ADMIN, and an Ethernet interface: IPoIB has no such call.
func (d *Driver) Module(port nic.Port) (nic.Module, error) {
	if port.Kind != nic.PF || !port.Reachable() || port.LinkLayer == nic.InfiniBand {
		return nic.Module{}, nic.ErrAbsent
	}
	answered := false
	module, err := eeprom.Decode(func(span eeprom.Span) ([]byte, error) {
		replies, err := d.host.Netlink.Do(wire.GetModuleMemory(port.Interface, span))
		if err != nil {
			return nil, err
		}
		data, err := wire.ParseModuleMemory(replies)
		// Most drivers in use hide the firmware's complaint, and report success with the bytes that they got until then.
		if err == nil && len(data) < span.Length {
			return nil, unix.EIO
		}
		answered = true
		return data, err
	})
	switch {
	// The driver gives EIO for every complaint of the firmware's, an empty cage included.
	case !answered && errors.Is(err, unix.EIO):
		return nic.Module{}, ErrNoModule
	case errors.Is(err, unix.EPERM):
		return nic.Module{}, fmt.Errorf("reading a module's memory needs CAP_NET_ADMIN: %w", unix.EPERM)
	}
	return module, explain("module memory", err)
}
