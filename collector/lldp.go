package collector

import (
	"strconv"

	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var (
	lldpMetrics metric.Group

	lldpNeighbors  = lldpMetrics.Add("lldp_neighbors", "LLDP senders that the port hears, up to 4. 0 if the switch is silent or the card's firmware consumes its frames. Absent without CAP_NET_RAW.")
	lldpNeighbor   = lldpMetrics.Add("lldp_neighbor_info", "The switch and its port at the other end of the cable. At most one for a port.", "switch", "switch_port")
	lldpPFCEnabled = lldpMetrics.Add("lldp_pfc_enabled", "1 if the switch says that the priority is lossless.", "priority")
	lldpMismatch   = lldpMetrics.Add("lldp_mismatch", "1 if the switch advertises another pfc, ets or application (DSCP map) than the port has. Absent where either side does not say.", "setting")
)

var lldpCollector = definition{
	name:    "lldp",
	summary: "The switch, and whether its PFC, ETS and DSCP map agree with the port's, from LLDP frames. It never sends, and needs `CAP_NET_RAW`.",
	metrics: &lldpMetrics,
	start: func(env Env) collector {
		neighbors := inventory.WatchNeighbors(env.Inventory)
		return perPort(func(port *inventory.Port, sink *metric.Sink) error {
			neighbor, senders, err := neighbors.Latest(port)
			if err == nil {
				sink.Put(lldpNeighbors, float64(senders))
			}
			if neighbor != nil {
				writeNeighbor(neighbor, sink)
			}
			return err
		}, func(port *inventory.Port, sink *metric.Sink) error {
			neighbor, _, _ := neighbors.Latest(port)
			if neighbor == nil || !neighbor.HasDCBX() {
				return nil
			}
			qos, err := port.QoS(sink.Since())
			for _, agreement := range neighbor.Compare(qos.QoS) {
				sink.PutBool(lldpMismatch, agreement.Mismatch, agreement.Setting)
			}
			return err
		})
	},
}

func writeNeighbor(neighbor *nic.Neighbor, sink *metric.Sink) {
	sink.Put(lldpNeighbor, 1, neighbor.Switch, neighbor.Port)
	if neighbor.PFC != nil {
		for priority := range nic.NumPriorities {
			sink.PutBool(lldpPFCEnabled, neighbor.PFC.Has(priority), strconv.Itoa(priority))
		}
	}
}
