package mfttest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// WriteTool makes a stand-in for a tool: a shell script that runs in its own folder.
func WriteTool(dir, name, script string) error {
	// No program may start while the script is open for writing, or running the script gives ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, "#!/bin/sh\ncd '%s'\n%s\n", dir, script), 0o700)
}

// WriteSysfs makes the least of a sysfs tree in which discovery finds a PF at each PCI address. The ports have no interface.
func WriteSysfs(dir string, addresses ...string) error {
	for _, address := range addresses {
		function := filepath.Join(dir, "bus/pci/devices", address)
		if err := errors.Join(os.MkdirAll(function, 0o700), os.Symlink("../../drivers/mlx5_core", filepath.Join(function, "driver"))); err != nil {
			return err
		}
	}
	return nil
}
