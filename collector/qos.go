package collector

import (
	"strconv"

	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	qosMetrics metric.Group

	qosInfo           = qosMetrics.Add("qos_info", "Which field gives a packet its priority (pcp or dscp), and who runs DCBX (host or firmware).", "trust", "dcbx")
	pfcEnabled        = qosMetrics.Add("pfc_enabled", "1 if the priority is lossless.", "priority")
	globalPause       = qosMetrics.Add("global_pause_enabled", "1 if the port obeys (rx) or sends (tx) 802.3x pause, which stops all priorities at once.", "direction")
	dscpPriority      = qosMetrics.Add("dscp_priority", "Priority that a DSCP value maps to. Only under DSCP trust, and only for the values in the kernel's table.", "dscp")
	priorityInfo      = qosMetrics.Add("priority_info", "Traffic class and receive buffer of a priority.", "priority", "tc", "buffer")
	pauseStallTimeout = qosMetrics.Add("pause_stall_timeout_seconds", "How long a stalled port keeps pausing its peer before it drops instead. 0 is for ever.")
	cableLength       = qosMetrics.Add("cable_length_meters", "Cable length by which the driver sizes the headroom of lossless buffers.")
	etsInfo           = qosMetrics.Add("ets_info", "How a traffic class is scheduled: strict, ets or vendor.", "tc", "tsa")
	etsBandwidth      = qosMetrics.Add("ets_bandwidth_ratio", "Share of the bandwidth that a traffic class is promised. 0 unless it uses ets.", "tc")
	maxRate           = qosMetrics.Add("tc_max_rate_bytes", "Rate limit of a traffic class, in bytes a second. 0 is no limit.", "tc")
	bufferSize        = qosMetrics.Add("buffer_size_bytes", "Size of a receive buffer.", "buffer")
	bufferXoff        = qosMetrics.Add("buffer_xoff_threshold_bytes", "Fill level at which a buffer pauses the peer. MLNX_OFED only.", "buffer")
	bufferXon         = qosMetrics.Add("buffer_xon_threshold_bytes", "Fill level at which a buffer lets the peer resume. MLNX_OFED only.", "buffer")
)

var qosCollector = definition{
	name:    "qos",
	summary: "PFC, trust, ETS, rate limits and buffers, from DCB netlink, the ethtool ioctl and MLNX_OFED's `qos/`.",
	metrics: &qosMetrics,
	start: func(Env) collector {
		return perPort(func(port *inventory.Port, sink *metric.Sink) error {
			qos, err := port.QoS(sink.Since())
			writePriorities(qos.QoS, sink)
			writeClasses(qos, sink)
			putIndexed(sink, bufferSize, qos.BufferSize)
			putIndexed(sink, bufferXoff, qos.BufferXoff)
			putIndexed(sink, bufferXon, qos.BufferXon)
			putKnown(sink, cableLength, qos.CableLength)
			if pause := qos.GlobalPause; pause != nil {
				putKnownBool(sink, globalPause, pause.RX, string(nic.RX))
				putKnownBool(sink, globalPause, pause.TX, string(nic.TX))
			}
			if qos.StallTimeout != nil {
				sink.Put(pauseStallTimeout, float64(*qos.StallTimeout)/1000)
			}
			return err
		})
	},
}

func writePriorities(qos nic.QoS, sink *metric.Sink) {
	if qos.Trust != "" {
		sink.Put(qosInfo, 1, string(qos.Trust), string(qos.DCBX))
	}
	for dscp := range nic.NumDSCP {
		if priority, ok := qos.DSCP[dscp]; ok {
			sink.Put(dscpPriority, float64(priority), strconv.Itoa(dscp))
		}
	}
	for priority := range nic.NumPriorities {
		entry := func(list []int) string {
			if list == nil {
				return ""
			}
			return strconv.Itoa(list[priority])
		}
		if qos.PFC != nil {
			sink.PutBool(pfcEnabled, qos.PFC.Has(priority), strconv.Itoa(priority))
		}
		if qos.PrioTC != nil || qos.PrioBuffer != nil {
			sink.Put(priorityInfo, 1, strconv.Itoa(priority), entry(qos.PrioTC), entry(qos.PrioBuffer))
		}
	}
}

func writeClasses(qos nic.PortQoS, sink *metric.Sink) {
	shares := qos.Shares(nil)
	for class := range nic.NumPriorities {
		if qos.Classes != 0 && class >= qos.Classes {
			return
		}
		tc := strconv.Itoa(class)
		if qos.TSA != nil {
			sink.Put(etsInfo, 1, tc, string(qos.TSA[class]))
			sink.Put(etsBandwidth, float64(shares[class])/100, tc)
		}
		if qos.MaxRate != nil {
			sink.Put(maxRate, qos.MaxRate[class].Bytes(), tc)
		}
	}
}
