//go:build guest

package guest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// EthtoolStats returns what ethtool -S prints.
func (p Port) EthtoolStats(t testing.TB) map[string]uint64 {
	t.Helper()
	stats := map[string]uint64{}
	for line := range strings.Lines(Run(t, "ethtool", "-S", p.Name)) {
		if name, text, found := strings.Cut(strings.TrimSpace(line), ": "); found {
			value, err := strconv.ParseUint(text, 10, 64)
			Must(t, err)
			stats[name] = value
		}
	}
	return stats
}

// QoS is a port's settings as iproute2's dcb and ethtool report them.
type QoS struct {
	PFC         [8]bool   `json:"prio_pfc"`
	CableLength int       `json:"delay"`
	PriorityTC  [8]int    `json:"prio_tc"`
	TSA         [8]string `json:"tc_tsa"`
	Shares      [8]int    `json:"tc_bw"`
	MaxRate     [8]uint64 `json:"tc_maxrate"` // kbit/s: dcb 6.1 passes the kernel's number through, and calls it bps
	Buffer      [8]int    `json:"prio_buffer"`
	BufferSize  [8]int    `json:"buffer_size"`
	DSCP        [][2]int  `json:"dscp_prio"` // pairs of DSCP and priority; none under PCP trust
	HostDCBX    bool      `json:"host"`
	RxPause     bool
	TxPause     bool
}

// QoS asks dcb and ethtool for the port's settings.
func (p Port) QoS(t testing.TB) QoS {
	t.Helper()
	var qos QoS
	for _, object := range []string{"pfc", "ets", "maxrate", "buffer", "app", "dcbx"} {
		Must(t, json.Unmarshal([]byte(Do(t, "dcb -j "+object+" show dev "+p.Name)), &qos))
	}
	// The JSON of ethtool 6.1 has every pause setting as true.
	pause := strings.Join(strings.Fields(Do(t, "ethtool -a "+p.Name)), " ")
	qos.RxPause, qos.TxPause = strings.Contains(pause, "RX: on"), strings.Contains(pause, "TX: on")
	return qos
}

// SoftRoCE gives the port the address 192.0.2.(Index+1) and a software RDMA device, rxeINDEX, that carries
// real traffic. The device goes when the driver is next loaded.
func (p Port) SoftRoCE(t testing.TB) (device, address string) {
	t.Helper()
	Modprobe(t, "crc32_generic", "rdma_rxe", "rdma_ucm")
	device, address = fmt.Sprint("rxe", p.Index), fmt.Sprint("192.0.2.", p.Index+1)
	Run(t, "ip", "address", "add", address+"/24", "dev", p.Name)
	Run(t, "rdma", "link", "add", device, "type", "rxe", "netdev", p.Name)
	return device, address
}

// StartLLDPD runs Debian's lldpd on the port until the test ends; the card's other port hears it. Each command
// is a line for lldpcli, and so is the argument of the function that it returns.
func (p Port) StartLLDPD(t testing.TB, commands ...string) (lldpcli func(command string) string) {
	t.Helper()
	Must(t, os.MkdirAll("/run/lldpd", 0o755))
	socket := "/run/lldpd-" + p.Name
	daemon := Start(t, exec.Command("lldpd", "-d", "-I", p.Name, "-u", socket, "-L", "/cache/debian/usr/sbin/lldpcli"))
	t.Cleanup(func() { daemon.Stop(t, syscall.SIGTERM) }) // so that its unprivileged child ends too
	Eventually(t, "lldpd to start", func() bool { return strings.Contains(daemon.Output(t), "lldpd should resume operations") })
	lldpcli = func(command string) string { return Do(t, "lldpcli -u "+socket+" "+command) }
	for _, command := range commands {
		lldpcli(command)
	}
	return lldpcli
}
