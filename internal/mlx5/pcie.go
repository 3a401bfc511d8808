package mlx5

import (
	"strconv"
	"strings"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// PCIe reads a function's PCI Express link and error totals. VFs and SFs have no link of their own.
func (d *Driver) PCIe(port nic.Port) (nic.PCIe, error) {
	if port.Kind != nic.PF {
		return nic.PCIe{}, nic.ErrAbsent
	}
	files := d.attributes()
	// A link that is not trained reads 0, and a function that does not answer 63 or 255.
	width := func(file string) *int {
		const widest = 32
		if lanes := files.integer(port.Dir + "/" + file); lanes != nil && *lanes > 0 && *lanes <= widest {
			return lanes
		}
		return nil
	}
	transfers := func(file string) *float64 {
		number, _, found := strings.Cut(files.text(port.Dir+"/"+file), " GT/s")
		if giga, err := strconv.ParseFloat(number, 64); found && err == nil {
			return new(giga * 1e9)
		}
		return nil
	}
	pcie := nic.PCIe{
		Width: width("current_link_width"), MaxWidth: width("max_link_width"),
		Transfers: transfers("current_link_speed"), MaxTransfers: transfers("max_link_speed"),
		Errors: map[string]uint64{},
	}
	for _, severity := range nic.PCIeSeverities {
		_, line, _ := strings.Cut(files.text(port.Dir+"/aer_dev_"+severity), "TOTAL_ERR_")
		if fields := strings.Fields(line); len(fields) >= 2 {
			if total, err := strconv.ParseUint(fields[1], 10, 64); err == nil {
				pcie.Errors[severity] = total
			}
		}
	}
	return pcie, files.err()
}
