package exporter

import (
	"regexp"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/sim"
)

func TestOddInputCostsOneSeries(t *testing.T) {
	const counters, hardware = rdmaDir + "ports/1/counters/", rdmaDir + "ports/1/hw_counters/"
	for _, c := range []struct {
		name  string
		files map[string]string
		want  map[string]float64
		none  []string
	}{
		{"counter files that hold no number", map[string]string{
			counters + "symbol_error": "N/A (no PMA)\n", counters + "link_downed": "", counters + "port_rcv_errors": "-1\n", counters + "port_xmit_wait": "7\n",
		}, map[string]float64{"rdma_port_xmit_wait_total": 7},
			[]string{"rdma_symbol_error_total", "rdma_link_downed_total", "rdma_port_rcv_errors_total", "rdma_saturated counter=symbol_error"}},
		{"speed -1", map[string]string{netDir + "speed": "-1\n", netDir + "operstate": "down\n", netDir + "flags": "0x1003\n", netDir + "mtu": "9000\n"},
			map[string]float64{"link_up": 0, "link_admin_up": 1, "link_mtu_bytes": 9000}, []string{"link_speed_bytes"}},
		{"speed -1 as old kernels print it", map[string]string{netDir + "speed": "4294967295\n"},
			map[string]float64{"link_up": 1}, []string{"link_speed_bytes"}},
		{"a speed from sysfs", map[string]string{netDir + "speed": "100000\n"}, map[string]float64{"link_speed_bytes": 12.5e9}, nil},
		{"words of four bytes on a link of one lane", map[string]string{counters + "port_xmit_data": "10\n", rdmaDir + "ports/1/rate": "25 Gb/sec (1X EDR)\n"},
			map[string]float64{"rdma_bytes_total direction=tx": 40}, []string{"rdma_port_xmit_data_total"}},
		{"odd RDMA counter names", map[string]string{
			hardware + "New-Thing.x": "1\n", hardware + "new_thing_x": "2\n", hardware + "bytes": "3\n", hardware + "\xff": "4\n",
			hardware + "Out_Of_Buffer": "5\n", hardware + "out_of_buffer": "6\n", hardware + "lifespan": "10\n",
		}, map[string]float64{"rdma_new_thing_x_total": 1, "rdma_out_of_buffer_total": 6}, []string{"rdma_bytes_total", "rdma_lifespan_total"}},
		{"odd and repeated ethtool names", map[string]string{
			stats: "NIC statistics:\n rx_out_of_buffer: 1\n rx_out_of_buffer: 2\n [0]: rx \xff: 3\n rx_prio9_bytes: 4\n rx_prio1_bytes: 18446744073709551615\n",
		}, map[string]float64{"out_of_buffer_total": 1, "priority_bytes_total": 18446744073709551615}, nil},
		{"percent and microseconds", map[string]string{stats: "outbound_pci_stalled_wr: 35\ntx_global_pause_duration: 2500000\n"},
			map[string]float64{"pcie_stall_ratio operation=write": 0.35, "pause_duration_seconds_total direction=tx priority=global": 2.5}, nil},
		{"an empty ECN switch", map[string]string{
			netDir + "ecn/roce_np/enable/2": "", netDir + "ecn/roce_np/enable/3": "1\n", netDir + "ecn/roce_np/cnp_dscp": "48\n", netDir + "ecn/roce_rp/rpg_max_rate": "0\n",
		}, map[string]float64{"ecn_enabled": 1, "ecn_parameter point=np parameter=cnp_dscp": 48, "ecn_parameter point=rp parameter=rpg_max_rate": 0}, nil},
		{"the in-tree driver's ECN", map[string]string{
			"sys/kernel/debug/mlx5/0000:3b:00.0/cc_params/np_cnp_prio": "6\n", "sys/kernel/debug/mlx5/0000:3b:00.0/cc_params/rp_clamp_tgt_rate_ati": "1\n",
		}, map[string]float64{"ecn_parameter point=np parameter=cnp_802p_prio": 6, "ecn_parameter point=rp parameter=clamp_tgt_rate_after_time_inc": 1}, []string{"ecn_enabled"}},
		{"MLNX_OFED's buffers without DCB", map[string]string{
			netDir + "qos/buffer_size": "Port buffer size = 262016\nSpare buffer size = 0\nBuffer\tSize\txoff_threshold\txon_threshold\n" +
				"0\t0\t0\t\t0\n1\t214272\t121824\t\t101808\n2\t0\t0\t\t0\n3\t0\t0\t\t0\n4\t0\t0\t\t0\n5\t0\t0\t\t0\n6\t0\t0\t\t0\n7\t0\t0\t\t0\n",
			netDir + "qos/maxrate": "0 0 0 10000000 0 0 0 0 \n",
		}, map[string]float64{
			"buffer_size_bytes buffer=1": 214272, "buffer_xoff_threshold_bytes buffer=1": 121824, "buffer_xon_threshold_bytes buffer=1": 101808, "tc_max_rate_bytes tc=3": 1.25e9,
		}, []string{"qos_info", "pfc_enabled"}},
		{"a PCIe link of unknown speed", map[string]string{
			portDir + "current_link_speed": "Unknown\n", portDir + "max_link_speed": "16.0 GT/s PCIe\n", portDir + "current_link_width": "8\n",
			portDir + "aer_dev_correctable": "RxErr 2\nBadTLP 3\nTOTAL_ERR_COR 4\n",
		}, map[string]float64{"pcie_link_max_transfers_per_second": 16e9, "pcie_link_width": 8, "pcie_errors_total": 4}, []string{"pcie_link_transfers_per_second"}},
		{"a GID table with holes", map[string]string{
			rdmaDir + "ports/1/gids/0": "0000:0000:0000:0000:0000:0000:0000:0000\n", rdmaDir + "ports/1/gids/1": "fe80:0000:0000:0000:0000:0000:0000:0000\n",
			rdmaDir + "ports/1/gids/3": "0000:0000:0000:0000:0000:ffff:c000:0201\n", rdmaDir + "ports/1/gid_attrs/types/3": "RoCE v2\n", rdmaDir + "ports/1/gid_attrs/ndevs/3": "eth0.7\n",
		}, map[string]float64{"gid_info": 1, "gid_info index=3 ip=192.0.2.1 type=RoCE_v2 netdev=eth0.7": 1}, nil},
		{"switchdev keeps the function's counters on the device", map[string]string{
			rdmaDir + "hw_counters/out_of_buffer": "5\n", rdmaDir + "hw_counters/np_cnp_sent": "7\n", hardware + "out_of_buffer": "111\n",
		}, map[string]float64{"rdma_out_of_buffer_total": 5, "rdma_np_cnp_sent_total": 7}, nil},
		{"no counter has a value", map[string]string{counters + "symbol_error": "N/A (no PMA)\n"}, nil, []string{"rdma_symbol_error_total"}},
		{"a VF that cannot read the port", map[string]string{
			portDir + "device": "0x101e\n", stats: "rx_packets: 9\nrx_packets_phy: 0\nrx_crc_errors_phy: 0\nrx_prio0_bytes: 0\n",
		}, map[string]float64{"software_packets_total": 9}, []string{"port_packets_total", "port_errors_total", "priority_bytes_total"}},
		{"a VF that can", map[string]string{portDir + "device": "0x101e\n", stats: "rx_packets_phy: 4\nrx_crc_errors_phy: 0\n"},
			map[string]float64{"port_packets_total": 4, "port_errors_total": 0}, nil},
		{"attributes under class/ alone", map[string]string{
			"sys/class/net/eth0/mtu": "4200\n", "sys/class/net/eth0/device/uevent": "DRIVER=mlx5_core\nPCI_SLOT_NAME=0000:3b:00.0\n",
		}, map[string]float64{"link_mtu_bytes pci=0000:3b:00.0": 4200}, nil},
		{"a bond", map[string]string{
			netDir + "master": "-> ../../../../../../class/net/bond0", "sys/class/net/bond0/bonding/mode": "802.3ad 4\n",
			portDir + "infiniband/mlx5_bond_0/ports/1/hw_counters/np_cnp_sent": "9\n",
			"sys/bus/pci/devices/0000:3b:00.1/driver":                          "-> ../../drivers/mlx5_core",
			"sys/bus/pci/devices/0000:3b:00.1/net/eth1/master":                 "-> ../../../../../../class/net/bond0",
			stats: "tx_prio3_pause: 1\n", "netdev/eth1/ethtool-stats.txt": "tx_prio3_pause: 2\n",
		}, map[string]float64{
			"rdma_np_cnp_sent_total": 9, "pause_frames_total device=eth0": 1, "pause_frames_total device=eth1": 2,
			"device_info device=eth1 bond=bond0 rdma_device=mlx5_bond_0": 1,
		}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := servePort(t, c.files, "--collector.gid").scrape()
			got.expect(t, c.want)
			got.expectNone(t, c.none...)
			got.expectNoFailure(t)
		})
	}
}

// failingFiles gives EINVAL for the paths that match.
type failingFiles struct {
	host.Files
	pattern *regexp.Regexp
}

func (f failingFiles) ReadFile(path string) ([]byte, error) {
	if f.pattern.MatchString(path) {
		return nil, unix.EINVAL
	}
	return f.Files.ReadFile(path)
}

func TestUnreadableFilesAreLoggedOnce(t *testing.T) {
	for _, c := range []struct {
		name, path string
		success    float64
		lost       string
	}{
		{"one file", "mlx5_2/ports/1/counters/symbol_error", 1, "rdma_symbol_error_total"},
		{"all of a port's counters", "mlx5_2/.*counters/", 0, "rdma_bytes_total direction=rx"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := simulated(t).Host()
			h.Sys = failingFiles{h.Sys, regexp.MustCompile(c.path)}
			s := serveHost(t, h, "--collector.disable-defaults", "--collector.rdma")
			for range 3 {
				got := s.scrape()
				got.expect(t, map[string]float64{"collector_success device=sim2": c.success, "collector_success device=sim3": 1})
				if got.expectNone(t, c.lost+" device=sim2"); len(got.values(c.lost)) != 7 {
					t.Errorf("%s: the other ports have %v", c.lost, got.values(c.lost))
				}
			}
			if n := s.logged("invalid argument"); n != 1 {
				t.Errorf("logged %d times, want once", n)
			}
		})
	}
}

func simulated(t *testing.T, options ...sim.Option) *sim.Machine {
	t.Helper()
	machine, err := sim.New("healthy", options...)
	must(t, err)
	return machine
}
