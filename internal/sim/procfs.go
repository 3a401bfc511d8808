package sim

import (
	"fmt"
	"strconv"
	"strings"
)

// vectors counts a function's interrupts: one for events, and one for each channel.
func (p *port) vectors() int { return 1 + p.card.m.queues }

func (p *port) irq(vector int) int { return 100 + p.number*p.vectors() + vector }

// cpu spreads the interrupts over the card's NUMA node, as the driver does.
func (p *port) cpu(vector int) int {
	return p.card.numaNode()*cpusPerNode + (p.number*p.card.m.queues+max(vector-1, 0))%cpusPerNode
}

func (m *Machine) buildProcfs() {
	m.proc.Clear()
	m.proc.Lines("sys/kernel", map[string]string{
		"osrelease": kernelRelease,
		"hostname":  fmt.Sprint("sim-host", m.seed),
		// Each machine is a boot of its own: its settings do not outlive it.
		"random/boot_id": fmt.Sprintf("%08x-%04x-4000-8000-%012x", m.start.Unix(), m.seed, m.start.Nanosecond()),
	})
	m.proc.Line("interrupts", m.interrupts)
	for _, p := range m.present() {
		for vector := range p.vectors() {
			cpu := strconv.Itoa(p.cpu(vector))
			m.proc.Lines(fmt.Sprint("irq/", p.irq(vector)), map[string]string{"smp_affinity_list": cpu, "effective_affinity_list": cpu})
		}
	}
}

func (m *Machine) interrupts() string {
	var out strings.Builder
	out.WriteString(strings.Repeat(" ", 12))
	for cpu := range numaNodes * cpusPerNode {
		fmt.Fprintf(&out, "CPU%-8d", cpu)
	}
	for _, p := range m.present() {
		for vector := range p.vectors() {
			name, count := "async0", p.count(upSeconds)
			if vector > 0 {
				name, count = fmt.Sprint("comp", vector-1), p.count("ch_events")/uint64(m.queues)
			}
			fmt.Fprintf(&out, "\n%4d: ", p.irq(vector))
			for cpu := range numaNodes * cpusPerNode {
				fmt.Fprintf(&out, "%10d ", uint32(count)*bit(cpu == p.cpu(vector)))
			}
			fmt.Fprintf(&out, "IR-PCI-MSIX-%s %4d-edge      mlx5_%s@pci:%[1]s", p.pci, vector, name)
		}
	}
	return out.String()
}
