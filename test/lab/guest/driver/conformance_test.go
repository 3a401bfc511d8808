//go:build guest

package driver

import (
	"testing"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host/linux"
	"github.com/mlnx-exporter/mlnx_exporter/test/conformance"
	"github.com/mlnx-exporter/mlnx_exporter/test/lab/guest"
)

func TestConformance(t *testing.T) {
	port := guest.Load(t)[0]
	machine := linux.New(linux.Paths{Sys: "/sys", Proc: "/proc"})
	conformance.Run(t, func(t *testing.T, check func(*testing.T, host.Host)) {
		port.Unbind(t)
		port.Bind(t)
		check(t, machine)
	})
}
