package sim

import (
	"context"
	"os/exec"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

type runner struct{ m *Machine }

func (runner) Has(string) bool { return false }

func (runner) Run(context.Context, host.Command) (host.Result, error) {
	return host.Result{}, exec.ErrNotFound
}

func (runner) Start(host.Command, string) (func() (int, error), error) { return nil, exec.ErrNotFound }
