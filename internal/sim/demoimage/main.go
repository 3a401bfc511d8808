// Command demoimage writes a firmware image for the simulated cards to standard output.
// The image holds no code, and no real card has its PSID.
package main

import (
	"fmt"
	"os"

	"github.com/mlnx-exporter/mlnx_exporter/internal/mft/mfttest"
	"github.com/mlnx-exporter/mlnx_exporter/internal/sim"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "demoimage:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one version, as in: demoimage %s > firmware.bin", sim.PendingFirmware)
	}
	var major, minor, subminor uint16
	if _, err := fmt.Sscanf(args[0]+"\n", "%d.%d.%d\n", &major, &minor, &subminor); err != nil {
		return fmt.Errorf("%q is not a version such as %s", args[0], sim.PendingFirmware)
	}
	_, err := os.Stdout.Write(mfttest.Image(major, minor, subminor, sim.PSID))
	return err
}
