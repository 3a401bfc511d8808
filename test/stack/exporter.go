//go:build system

package stack

import (
	"os"
	"path/filepath"
)

// StartDemo starts the exporter on a scenario's simulated cards, with further flags. It does not wait, so that
// several can start side by side.
func (s *Stack) StartDemo(scenario string, flags ...string) (*Server, error) {
	program, err := s.Build("cmd/mlnx_exporter")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.Dir, scenario+"-")
	if err != nil {
		return nil, err
	}
	command := []string{program, "--demo", "--demo.scenario=" + scenario, "--storage.path=" + filepath.Join(dir, "storage")}
	return s.serve(dir, append(command, flags...)...)
}
