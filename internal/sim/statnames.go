package sim

import (
	"fmt"
	"math"
	"strings"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

// The groups of ethtool counters, as Linux 6.12 has them without TLS, IPsec, aRFS and page pool statistics.
const (
	softwareStats = `rx_packets rx_bytes tx_packets tx_bytes tx_tso_packets tx_tso_bytes tx_tso_inner_packets
		tx_tso_inner_bytes tx_added_vlan_packets tx_nop tx_mpwqe_blks tx_mpwqe_pkts rx_lro_packets rx_lro_bytes
		rx_gro_packets rx_gro_bytes rx_gro_skbs rx_gro_large_hds rx_hds_nodata_packets rx_hds_nodata_bytes
		rx_hds_nosplit_packets rx_hds_nosplit_bytes rx_ecn_mark rx_removed_vlan_packets rx_csum_unnecessary
		rx_csum_none rx_csum_complete rx_csum_complete_tail rx_csum_complete_tail_slow rx_csum_unnecessary_inner
		rx_xdp_drop rx_xdp_redirect rx_xdp_tx_xmit rx_xdp_tx_mpwqe rx_xdp_tx_inlnw rx_xdp_tx_nops rx_xdp_tx_full
		rx_xdp_tx_err rx_xdp_tx_cqe tx_csum_none tx_csum_partial tx_csum_partial_inner tx_queue_stopped
		tx_queue_dropped tx_xmit_more tx_recover tx_cqes tx_queue_wake tx_cqe_err tx_xdp_xmit tx_xdp_mpwqe
		tx_xdp_inlnw tx_xdp_nops tx_xdp_full tx_xdp_err tx_xdp_cqes rx_wqe_err rx_mpwqe_filler_cqes
		rx_mpwqe_filler_strides rx_oversize_pkts_sw_drop rx_buff_alloc_err rx_cqe_compress_blks
		rx_cqe_compress_pkts rx_congst_umr rx_recover ch_events ch_poll ch_arm ch_aff_change ch_force_irq
		ch_eq_rearm rx_xsk_packets rx_xsk_bytes rx_xsk_csum_complete rx_xsk_csum_unnecessary
		rx_xsk_csum_unnecessary_inner rx_xsk_csum_none rx_xsk_ecn_mark rx_xsk_removed_vlan_packets rx_xsk_xdp_drop
		rx_xsk_xdp_redirect rx_xsk_wqe_err rx_xsk_mpwqe_filler_cqes rx_xsk_mpwqe_filler_strides
		rx_xsk_oversize_pkts_sw_drop rx_xsk_buff_alloc_err rx_xsk_cqe_compress_blks rx_xsk_cqe_compress_pkts
		rx_xsk_congst_umr tx_xsk_xmit tx_xsk_mpwqe tx_xsk_inlnw tx_xsk_full tx_xsk_err tx_xsk_cqes`
	functionStats = `rx_out_of_buffer rx_if_down_packets rx_steer_missed_packets dev_internal_queue_oob
		rx_oversize_pkts_buffer rx_vport_unicast_packets rx_vport_unicast_bytes tx_vport_unicast_packets
		tx_vport_unicast_bytes rx_vport_multicast_packets rx_vport_multicast_bytes tx_vport_multicast_packets
		tx_vport_multicast_bytes rx_vport_broadcast_packets rx_vport_broadcast_bytes tx_vport_broadcast_packets
		tx_vport_broadcast_bytes rx_vport_rdma_unicast_packets rx_vport_rdma_unicast_bytes
		tx_vport_rdma_unicast_packets tx_vport_rdma_unicast_bytes rx_vport_rdma_multicast_packets
		rx_vport_rdma_multicast_bytes tx_vport_rdma_multicast_packets tx_vport_rdma_multicast_bytes
		vport_loopback_packets vport_loopback_bytes`
	portStats = `tx_packets_phy rx_packets_phy rx_crc_errors_phy tx_bytes_phy rx_bytes_phy tx_multicast_phy
		tx_broadcast_phy rx_multicast_phy rx_broadcast_phy rx_in_range_len_errors_phy rx_out_of_range_len_phy
		rx_oversize_pkts_phy rx_symbol_err_phy tx_mac_control_phy rx_mac_control_phy rx_unsupported_op_phy
		rx_pause_ctrl_phy tx_pause_ctrl_phy rx_discards_phy tx_discards_phy tx_errors_phy rx_undersize_pkts_phy
		rx_fragments_phy rx_jabbers_phy rx_64_bytes_phy rx_65_to_127_bytes_phy rx_128_to_255_bytes_phy
		rx_256_to_511_bytes_phy rx_512_to_1023_bytes_phy rx_1024_to_1518_bytes_phy rx_1519_to_2047_bytes_phy
		rx_2048_to_4095_bytes_phy rx_4096_to_8191_bytes_phy rx_8192_to_10239_bytes_phy link_down_events_phy
		rx_pcs_symbol_err_phy rx_corrected_bits_phy rx_err_lane_0_phy rx_err_lane_1_phy rx_err_lane_2_phy
		rx_err_lane_3_phy`
	ethernetStats = `rx_buffer_passed_thres_phy`
	pcieStats     = `rx_pci_signal_integrity tx_pci_signal_integrity outbound_pci_buffer_overflow
		outbound_pci_stalled_rd outbound_pci_stalled_wr outbound_pci_stalled_rd_events outbound_pci_stalled_wr_events`
	priorityStats   = `rx_prio#_bytes rx_prio#_packets rx_prio#_discards tx_prio#_bytes tx_prio#_packets`
	pauseStats      = `rx_#_pause rx_#_pause_duration tx_#_pause tx_#_pause_duration rx_#_pause_transition`
	stallStats      = `tx_pause_storm_warning_events tx_pause_storm_error_events`
	moduleStats     = `module_unplug module_bus_stuck module_high_temp module_bad_shorted`
	congestionStats = `rx_prio#_buf_discard rx_prio#_cong_discard rx_prio#_marked`
)

// queueStats has the groups that repeat for each channel, with the prefix of their names.
var queueStats = []struct{ prefix, names string }{
	{"ch", `events poll arm aff_change force_irq eq_rearm`},
	{"rx", `packets bytes csum_complete csum_complete_tail csum_complete_tail_slow csum_unnecessary
		csum_unnecessary_inner csum_none xdp_drop xdp_redirect lro_packets lro_bytes gro_packets gro_bytes gro_skbs
		gro_large_hds hds_nodata_packets hds_nodata_bytes hds_nosplit_packets hds_nosplit_bytes ecn_mark
		removed_vlan_packets wqe_err mpwqe_filler_cqes mpwqe_filler_strides oversize_pkts_sw_drop buff_alloc_err
		cqe_compress_blks cqe_compress_pkts congst_umr recover
		xdp_tx_xmit xdp_tx_mpwqe xdp_tx_inlnw xdp_tx_nops xdp_tx_full xdp_tx_err xdp_tx_cqes`},
	{"tx", `packets bytes tso_packets tso_bytes tso_inner_packets tso_inner_bytes csum_partial csum_partial_inner
		added_vlan_packets nop timestamps mpwqe_blks mpwqe_pkts csum_none stopped dropped xmit_more recover cqes
		wake cqe_err`},
	{"tx", `xdp_xmit xdp_mpwqe xdp_inlnw xdp_nops xdp_full xdp_err xdp_cqes`},
}

// narrowStats are 32 bits wide, and wrap.
var narrowStats = map[string]bool{"rx_out_of_buffer": true, "rx_if_down_packets": true, linkDowns: true}

// layout is a port's list of ethtool counters. It holds until a setting changes.
type layout struct {
	names []byte
	// slots has the counters that are not always 0.
	slots []slot
}

// slot puts a meter, or one queue's part of it, at a place in the list.
type slot struct {
	index        int
	meter        *meter
	queue, parts uint64
	mask         uint64
}

func (l *layout) count() int { return len(l.names) / host.StatNameLen }

func (l *layout) add(name string, m *meter, queue, parts int) {
	if m != nil {
		s := slot{index: l.count(), meter: m, queue: uint64(queue), parts: uint64(parts), mask: math.MaxUint64}
		if narrowStats[name] {
			s.mask = math.MaxUint32
		}
		l.slots = append(l.slots, s)
	}
	l.names = append(l.names, padded(name, host.StatNameLen, 0)...)
}

func (l *layout) fill(values []uint64) {
	clear(values)
	for _, s := range l.slots {
		// Packets go to the queues in turn, so that the parts add up to the whole.
		values[s.index] = (s.meter.value() + s.queue) / s.parts & s.mask
	}
}

func padded(text string, size int, pad byte) []byte {
	return append([]byte(text), strings.Repeat(string(pad), size-len(text))...)
}

func (p *port) stats() *layout {
	if p.layout != nil {
		return p.layout
	}
	l := &layout{}
	p.meter(linkDowns)
	group := func(names, number string) {
		for name := range strings.FieldsSeq(strings.ReplaceAll(names, "#", number)) {
			l.add(name, p.meters[name], 0, 1)
		}
	}
	group(softwareStats+" "+functionStats+" "+portStats, "")
	if !p.infiniband {
		group(ethernetStats, "")
	}
	group(pcieStats, "")
	for priority := range priorities {
		group(priorityStats, fmt.Sprint(priority))
	}
	if !p.infiniband {
		for priority := range priorities {
			if p.qos.pfc>>priority&1 == 1 {
				group(pauseStats, fmt.Sprint("prio", priority))
			}
		}
		if p.qos.pauseRX || p.qos.pauseTX {
			group(pauseStats, "global")
		}
	}
	group(stallStats+" "+moduleStats, "")
	queues := p.card.m.queues
	for _, kind := range queueStats {
		for queue := range queues {
			for name := range strings.FieldsSeq(kind.names) {
				l.add(fmt.Sprintf("%s%d_%s", kind.prefix, queue, name), p.meters[kind.prefix+"_"+name], queue, queues)
			}
		}
	}
	for priority := range priorities {
		group(congestionStats, fmt.Sprint(priority))
	}
	p.layout = l
	return l
}
