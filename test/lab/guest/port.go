//go:build guest

package guest

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// What every card of the stand-in says about itself.
const (
	Firmware = "22.39.1002"
	PSID     = "MT_0000000359"
)

const (
	driverDir = "/sys/bus/pci/drivers/mlx5_core"
	knobsDir  = "/sys/kernel/debug/mlx5_lab"
)

// A Port is one function of a stand-in card. Ports 2n and 2n+1 are one card, and hear each other's frames.
type Port struct {
	Index int
	Name  string // eth0
	RDMA  string // mlx5_0
	PCI   string // 0000:01:00.0
}

// Load loads the driver afresh, so that every setting and knob has its first value, and returns the ports.
// They are up, and hold the [Modules] in turn. A second call within a test is a reload of the driver.
func Load(t testing.TB) []Port {
	t.Helper()
	if !inGuest() {
		t.Fatal("this test replaces mlx5_core and runs only in the lab's guest: use go test -tags system ./test/lab")
	}
	if err := unix.DeleteModule("mlx5_core", 0); !errors.Is(err, unix.ENOENT) {
		Must(t, err)
	}
	image, err := os.ReadFile("/modules/mlx5_core.ko")
	Must(t, err)
	Must(t, unix.InitModule(image, ""))

	functions, err := os.ReadDir(knobsDir)
	Must(t, err)
	var ports []Port
	for i, function := range functions {
		port := Port{Index: i, Name: fmt.Sprint("eth", i), RDMA: fmt.Sprint("mlx5_", i), PCI: function.Name()}
		port.bringUp(t)
		ports = append(ports, port)
	}
	return ports
}

func (p Port) bringUp(t testing.TB) {
	t.Helper()
	p.Plug(t, Modules[p.Index%len(Modules)].EEPROM())
	link, err := netlink.LinkByName(p.Name)
	Must(t, err)
	Must(t, netlink.LinkSetUp(link))
	// The kernel updates operstate up to a second after the carrier, unless someone asks for the link.
	Eventually(t, p.Name+" to come up", func() bool {
		link, err := netlink.LinkByName(p.Name)
		return err == nil && link.Attrs().OperState == netlink.OperUp
	})
}

// Unbind takes the function away from the driver, as when a card is removed or handed to a virtual machine.
func (p Port) Unbind(t testing.TB) {
	t.Helper()
	Must(t, os.WriteFile(driverDir+"/unbind", []byte(p.PCI), 0))
}

// Bind gives the function back, in the state that [Load] leaves it in.
func (p Port) Bind(t testing.TB) {
	t.Helper()
	Must(t, os.WriteFile(driverDir+"/bind", []byte(p.PCI), 0))
	p.bringUp(t)
}

func (p Port) writeKnob(t testing.TB, knob string, content []byte) {
	t.Helper()
	Must(t, os.WriteFile(filepath.Join(knobsDir, p.PCI, knob), content, 0))
}

// Set writes one of the knobs that docs/lab.md lists.
func (p Port) Set(t testing.TB, knob string, value uint64) {
	t.Helper()
	p.writeKnob(t, knob, strconv.AppendUint(nil, value, 10))
}

// Get reads a knob that holds a number, such as value_reads.
func (p Port) Get(t testing.TB, knob string) uint64 {
	t.Helper()
	value, err := strconv.ParseUint(ReadFile(t, filepath.Join(knobsDir, p.PCI, knob)), 10, 64)
	Must(t, err)
	return value
}

// RefuseStep makes the driver refuse the nth DCB write from now, counting from 1.
func (p Port) RefuseStep(t testing.TB, n int) {
	t.Helper()
	p.Set(t, "refuse_steps", 1<<(n-1))
}

// IgnoreStep makes the driver accept the nth DCB write from now, counting from 1, and change nothing.
func (p Port) IgnoreStep(t testing.TB, n int) {
	t.Helper()
	p.Set(t, "ignore_steps", 1<<(n-1))
}

// Stick makes the next read of the port's ethtool counters hang, with RTNL held, until release is called or
// the test ends. Call it after starting the exporter: a process that is stuck cannot be ended.
func (p Port) Stick(t testing.TB) (release func()) {
	t.Helper()
	p.Set(t, "stuck", 1)
	release = func() { p.Set(t, "stuck", 0) }
	t.Cleanup(release)
	return release
}

// StoreFirmware sets the version that waits in the card's flash.
func (p Port) StoreFirmware(t testing.TB, version string) {
	t.Helper()
	p.writeKnob(t, "stored_firmware", []byte(version+"\n"))
}

// Counter returns the first value of a 64-bit counter, ethtool's or RDMA's, by its kernel name.
// A 32-bit counter holds the low 32 bits.
func (p Port) Counter(name string) uint64 {
	hash := fnv.New64a()
	hash.Write(append([]byte{byte(p.Index)}, name...))
	return hash.Sum64() >> 24
}
