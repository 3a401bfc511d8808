package nic

// The kernel's names of an RDMA port's traffic counters.
const (
	RDMAReceivedWords   = "port_rcv_data"
	RDMASentWords       = "port_xmit_data"
	RDMAReceivedPackets = "port_rcv_packets"
	RDMASentPackets     = "port_xmit_packets"
)

// RDMAWordBytes is the size of the words that the data counters count, on a link of any width.
const RDMAWordBytes = 4

// RDMATrafficCounters lists the traffic counters, which have 64 bits.
var RDMATrafficCounters = []string{RDMAReceivedWords, RDMASentWords, RDMAReceivedPackets, RDMASentPackets}

// RDMACounter is the meaning of one RDMA counter.
type RDMACounter struct {
	Help string
	// Ceiling is the value at which the counter stops counting, or 0 if it never does.
	Ceiling uint64
	// Wraps marks a counter of 32 bits that starts again from 0.
	Wraps bool
}

func stops(bits int, help string) RDMACounter { return RDMACounter{Help: help, Ceiling: 1<<bits - 1} }
func wraps(help string) RDMACounter           { return RDMACounter{Help: help, Wraps: true} }

// RDMACounterInfo describes the other RDMA counters, by kernel name.
var RDMACounterInfo = map[string]RDMACounter{
	"unicast_rcv_packets":    {Help: "Unicast RDMA packets received."},
	"unicast_xmit_packets":   {Help: "Unicast RDMA packets sent."},
	"multicast_rcv_packets":  {Help: "Multicast RDMA packets received."},
	"multicast_xmit_packets": {Help: "Multicast RDMA packets sent."},

	"port_xmit_wait":                  stops(32, "Ticks in which the port had data to send but no credits. A rise means congestion beyond this port."),
	"symbol_error":                    stops(16, "Minor errors on the lanes of the link. A rise points at the cable or a module."),
	"port_rcv_errors":                 stops(16, "Packets received with an error."),
	"port_rcv_remote_physical_errors": stops(16, "Packets that arrived marked as bad by an earlier hop."),
	"port_rcv_switch_relay_errors":    stops(16, "Packets received that could not be forwarded."),
	"port_xmit_discards":              stops(16, "Packets not sent because the port was down or congested."),
	"VL15_dropped":                    stops(16, "Subnet management packets dropped for lack of buffers."),
	"link_error_recovery":             stops(8, "Times that the link retrained after errors and stayed up."),
	"link_downed":                     stops(8, "Times that the link failed to recover and went down."),
	"port_rcv_constraint_errors":      stops(8, "Packets received and discarded by partition or raw-packet filtering."),
	"port_xmit_constraint_errors":     stops(8, "Packets not sent because of partition or raw-packet filtering."),
	"local_link_integrity_errors":     stops(4, "Times that physical errors on the link passed their threshold."),
	"excessive_buffer_overrun_errors": stops(4, "Times that the receive buffer overran in several flow-control periods in a row."),

	"rx_write_requests":              wraps("RDMA write requests received."),
	"rx_read_requests":               wraps("RDMA read requests received."),
	"rx_atomic_requests":             wraps("Atomic requests received."),
	"rx_dct_connect":                 wraps("Connection requests received for dynamically connected transport."),
	"out_of_buffer":                  wraps("Packets dropped because the application had posted no receive buffer."),
	"out_of_sequence":                wraps("Packets received out of order. A rise means loss or reordering on the way here."),
	"duplicate_request":              wraps("Requests received that had been carried out already: the sender retransmitted."),
	"packet_seq_err":                 wraps("Sequence-error NAKs received. A rise means that packets from this port are being lost."),
	"implied_nak_seq_err":            wraps("Acknowledgements that skipped a read or atomic response, which implies its loss."),
	"rnr_nak_retry_err":              wraps("Receiver-not-ready NAKs received, with retries left."),
	"local_ack_timeout_err":          wraps("Times that no acknowledgement came in time, with retries left."),
	"req_cqe_error":                  wraps("Requests that completed with an error."),
	"resp_cqe_error":                 wraps("Receives that completed with an error."),
	"req_cqe_flush_error":            wraps("Requests flushed because their queue pair was in error."),
	"resp_cqe_flush_error":           wraps("Receives flushed because their queue pair was in error."),
	"req_remote_access_errors":       wraps("Requests that the peer refused with an access error."),
	"resp_remote_access_errors":      wraps("Requests that this port refused with an access error."),
	"req_remote_invalid_request":     wraps("Requests that the peer refused as invalid."),
	"resp_local_length_error":        wraps("Messages too long for the receive buffer that was posted."),
	"req_transport_retries_exceeded": wraps("Requests that failed for good after all retransmissions. Each one breaks a connection."),
	"req_rnr_retries_exceeded":       wraps("Requests that failed for good because the receiver stayed not ready."),
	"roce_adp_retrans":               wraps("Adaptive retransmissions."),
	"roce_adp_retrans_to":            wraps("Adaptive retransmissions that reached their timeout."),
	"roce_slow_restart":              wraps("Times that slow restart was used."),
	"roce_slow_restart_cnps":         wraps("CNPs that slow restart generated."),
	"roce_slow_restart_trans":        wraps("Times that a flow entered slow restart."),

	"np_ecn_marked_roce_packets": {Help: "RoCE packets that arrived with an ECN mark: the path to this port is congested."},
	"np_cnp_sent":                {Help: "Congestion notifications sent, asking senders to slow down."},
	"rp_cnp_handled":             {Help: "Congestion notifications that slowed this port down."},
	"rp_cnp_ignored":             {Help: "Congestion notifications ignored. A rise means that ECN is off on the priority in use."},
	"rx_icrc_encapsulated":       {Help: "RoCE packets with a bad end-to-end checksum."},

	"cc_rx_ce_pkts":  {Help: "Packets received with an ECN mark. Optional: off until switched on."},
	"cc_rx_cnp_pkts": {Help: "Congestion notifications received. Optional: off until switched on."},
	"cc_tx_cnp_pkts": {Help: "Congestion notifications sent. Optional: off until switched on."},
}
