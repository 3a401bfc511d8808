package mlx5

import (
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5/wire"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// RDMACounters reads one port's RDMA counters, and carries the narrow ones over their wraps.
type RDMACounters struct {
	driver *Driver
	port   nic.Port

	mu    sync.Mutex
	wraps wraps
	// index is the device's netlink index, once it is known.
	index *uint32
}

// RDMACounters makes the reader of a port.
func (d *Driver) RDMACounters(port nic.Port) *RDMACounters {
	return &RDMACounters{driver: d, port: port}
}

// Read gives counters/, hw_counters/ and the optional counters that are switched on, in the kernel's units.
// Outside the host's network namespace the kernel shows none of them.
func (r *RDMACounters) Read() (nic.Counters, error) {
	if r.port.RDMADevice == "" {
		return nil, nic.ErrAbsent
	}
	r.mu.Lock()
	defer r.mu.Unlock()

	// In switchdev mode the function's own hw_counters/ is the device's, and the ports' belong to representors.
	files, counters := r.driver.attributes(), nic.Counters{}
	hardware := r.port.RDMADir + "/hw_counters"
	if len(files.list(hardware)) == 0 {
		// The optional counters are only on netlink.
		hardware, counters = rdmaPortDir(r.port)+"/hw_counters", r.fromNetlink()
	}
	for _, dir := range []string{rdmaPortDir(r.port) + "/counters", hardware} {
		for _, name := range files.list(dir) {
			// lifespan is how long the kernel caches the counters.
			if name == "lifespan" {
				continue
			}
			if value, ok := files.number(dir + "/" + name); ok {
				counters[name] = value
			}
		}
	}

	now := time.Now()
	for _, name := range nic.RDMATrafficCounters {
		if value, ok := counters[name]; ok {
			r.wraps.witness(name, value)
		}
	}
	for name, value := range counters {
		if nic.RDMACounterInfo[name].Wraps {
			counters[name] = r.wraps.widen(name, value, now)
		}
	}
	r.wraps.next()
	return counters, files.err()
}

// fromNetlink gives what it can: kernels before 5.3 have no such request, and no optional counters either.
func (r *RDMACounters) fromNetlink() nic.Counters {
	if r.index == nil {
		index, err := r.driver.rdmaIndex(r.port.RDMADevice)
		if err != nil {
			return nic.Counters{}
		}
		r.index = &index
	}
	replies, err := r.driver.host.Netlink.Do(wire.GetRDMACounters(r.port.RDMADevice, *r.index, r.port.RDMAPort))
	if err == nil {
		if counters, err := wire.ParseRDMACounters(replies); err == nil {
			return counters
		}
	}
	r.index = nil
	return nic.Counters{}
}

func (d *Driver) rdmaIndex(device string) (uint32, error) {
	replies, err := d.host.Netlink.Do(wire.ListRDMADevices())
	if err != nil {
		return 0, explain("list RDMA devices", err)
	}
	return wire.ParseRDMAIndex(replies, device)
}
