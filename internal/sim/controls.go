package sim

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"syscall"
)

// Names has the names of a port. The methods that take a device accept any of them, and
// panic on a name that the machine never had, since that is a mistake in a test.
type Names struct {
	// Interface is empty on an InfiniBand port without IPoIB.
	Interface, RDMADevice, PCI string
}

func (p *port) names() Names {
	names := Names{RDMADevice: p.rdma, PCI: p.pci}
	if p.hasInterface() {
		names.Interface = p.name
	}
	return names
}

func (m *Machine) named(device string) *port {
	for _, p := range m.ports {
		if device == p.name || device == p.rdma || device == p.pci {
			return p
		}
	}
	panic(fmt.Sprintf("sim: the machine has no device %q", device))
}

func locked[T any](m *Machine, get func() T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return get()
}

func (m *Machine) do(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// Ports lists all ports, those of unplugged cards too.
func (m *Machine) Ports() []Names {
	all := make([]Names, len(m.ports))
	for i, p := range m.ports {
		all[i] = locked(m, p.names)
	}
	return all
}

// Faulty names the port that the scenario's fault is on.
func (m *Machine) Faulty() Names { return locked(m, m.faulty.names) }

// Unplug takes away the card that has the device.
func (m *Machine) Unplug(device string) { m.do(m.named(device).card.unplug) }

// Plug brings an unplugged card back, with the driver's default settings.
func (m *Machine) Plug(device string) { m.do(m.named(device).card.plug) }

// ReloadDriver gives every port a new interface index and the driver's default QoS and ECN, and bounces its link.
func (m *Machine) ReloadDriver() {
	m.do(func() {
		for _, p := range m.present() {
			p.reload()
		}
		m.republish()
	})
}

// SetDefaultRoute says which interfaces carry the default route. At first none does.
func (m *Machine) SetDefaultRoute(interfaces ...string) {
	m.do(func() { m.defaultRoute = slices.Clone(interfaces) })
}

// StatReads counts the calls that fetched the values of the device's ethtool counters.
func (m *Machine) StatReads(device string) int {
	return locked(m, func() int { return m.named(device).statReads })
}

// NameReads counts the calls that fetched the names of the device's ethtool counters.
func (m *Machine) NameReads(device string) int {
	return locked(m, func() int { return m.named(device).nameReads })
}

// DCBSteps counts the DCB writes that have reached the driver. A step is one section of a request:
// ETS, rate limits, PFC, buffers, the application table, or the DCBX mode.
func (m *Machine) DCBSteps() int { return locked(m, func() int { return m.dcbSteps }) }

// RefuseDCB makes the driver refuse the nth DCB step from now, counted from 1, with EINVAL.
func (m *Machine) RefuseDCB(n int) {
	m.do(func() { m.dcbFault = dcbFault{step: m.dcbSteps + n, errno: syscall.EINVAL} })
}

// IgnoreDCB makes the driver accept the nth DCB step from now, counted from 1, and do nothing.
func (m *Machine) IgnoreDCB(n int) { m.do(func() { m.dcbFault = dcbFault{step: m.dcbSteps + n} }) }

// ToolWrites counts the changes that a program, such as mstflint, has tried to make to any card.
func (m *Machine) ToolWrites(program string) int {
	return locked(m, func() int { return m.toolWrites[program] })
}

// FailTool makes a program's nth change from now fail, counted from 1. A burn fails halfway and leaves the
// old firmware; mstconfig sets all its parameters but the last; a reset or a register write does nothing.
func (m *Machine) FailTool(program string, n int) {
	m.do(func() { m.toolFaults[program] = m.toolWrites[program] + n })
}

const rtnlGate = "rtnl"

func statsGate(name string) string { return "stats " + name }

func toolGate(program string, c *card) string { return program + " " + c.slot }

// HangStats blocks every read of the device's ethtool counters until release is called.
func (m *Machine) HangStats(device string) (release func()) {
	return m.shut(statsGate(m.named(device).name))
}

// HoldRTNL blocks every ethtool, DCB and link call on every port until release is called,
// as a call that is stuck under the kernel's RTNL lock does.
func (m *Machine) HoldRTNL() (release func()) { return m.shut(rtnlGate) }

// HangTool makes a program hang on the device's card until its context ends or release is called.
func (m *Machine) HangTool(program, device string) (release func()) {
	return m.shut(toolGate(program, m.named(device).card))
}

func (m *Machine) shut(name string) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gates[name] == nil {
		m.gates[name] = make(chan struct{})
	}
	gate := m.gates[name]
	return sync.OnceFunc(func() {
		m.do(func() {
			if m.gates[name] == gate {
				delete(m.gates, name)
				close(gate)
			}
		})
	})
}

// pass waits while a gate is shut, or until ctx ends.
func (m *Machine) pass(ctx context.Context, name string) {
	if gate := locked(m, func() chan struct{} { return m.gates[name] }); gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
		}
	}
}

// onInterface makes a kernel call that takes the RTNL lock, and so cannot be cancelled.
func (m *Machine) onInterface(name string, call func(*port) error) error {
	m.pass(context.Background(), rtnlGate)
	return locked(m, func() error {
		p := m.byInterface(name)
		if p == nil {
			return syscall.ENODEV
		}
		return call(p)
	})
}
