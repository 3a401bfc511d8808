package mlx5

import "github.com/mlnx-exporter/mlnx_exporter/internal/nic"

// SetLink sets an interface's MTU and its administrative state. The MTU comes first, since it is
// the one that a driver may refuse.
func (d *Driver) SetLink(port nic.Port, target nic.LinkSettings) error {
	if port.Foreign {
		return errForeign
	}
	if target.MTU != nil {
		if err := d.host.Links.SetMTU(port.Interface, *target.MTU); err != nil {
			return writeError("set mtu", err)
		}
	}
	if target.Up != nil {
		return writeError("set up", d.host.Links.SetUp(port.Interface, *target.Up))
	}
	return nil
}
