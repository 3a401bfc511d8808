package inventory

import (
	"context"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Port is a port for as long as it stays the same. After a driver reload, a rename or any
// other change there is a new Port, and nothing that was learnt of the old one carries over.
type Port struct {
	nic.Port
	Stats *mlx5.Stats
	RDMA  *mlx5.RDMACounters

	driver *mlx5.Driver
	qos    struct {
		sync.Mutex
		value nic.PortQoS
		err   error
		at    time.Time
	}
	// life is the context of the port's background work, which stop ends. Both are nil without Start.
	life context.Context
	stop context.CancelFunc
}

func newPort(driver *mlx5.Driver, port nic.Port) *Port {
	return &Port{Port: port, Stats: driver.Stats(port), RDMA: driver.RDMACounters(port), driver: driver}
}

// QoS gives the settings from a read that ended after since. A read costs dozens of
// firmware commands, so the collectors of one scrape share it. The caller must not change the result.
func (p *Port) QoS(since time.Time) (nic.PortQoS, error) {
	p.qos.Lock()
	defer p.qos.Unlock()
	if !p.qos.at.After(since) {
		p.qos.value, p.qos.err = p.driver.QoS(p.Port)
		p.qos.at = time.Now()
	}
	return p.qos.value, p.qos.err
}
