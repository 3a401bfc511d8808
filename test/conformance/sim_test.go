package conformance

import (
	"testing"
	"testing/synctest"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/sim"
)

func TestSimulator(t *testing.T) {
	Run(t, func(t *testing.T, check func(*testing.T, host.Host)) {
		synctest.Test(t, func(t *testing.T) {
			machine, err := sim.New("healthy", sim.WithInTreeDriver(), sim.WithPorts(2), sim.WithQueues(1))
			if err != nil {
				t.Fatal(err)
			}
			machine.ReloadDriver()
			check(t, machine.Host())
		})
	})
}
