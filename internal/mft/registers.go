package mft

// Register describes a register that may be read.
type Register struct {
	Summary string
	// Indexes has the index fields, with the values that select the function's own port or the chip.
	Indexes Fields
	// Choices has the index fields that a caller may set, each with its largest value. No others can be:
	// a read with the wrong field set changes state, as PPCNT's clr does.
	Choices Fields
	// Writable says that the configuration may open fields of this register to writes.
	Writable bool
}

// Registers is the allow-list. Flash, reset, NV configuration, fuses and the module's memory are not on it,
// and the port's state (PAOS, PTYS) can only be read.
var Registers = map[string]Register{
	"MGIR":  {Summary: "hardware and firmware identity, uptime"},
	"MTCAP": {Summary: "the temperature sensors that the card has", Indexes: Fields{"slot_index": 0}},
	"MTMP": {
		Summary: "a temperature sensor", Indexes: Fields{"sensor_index": 0, "slot_index": 0},
		Choices: Fields{"sensor_index": 127},
	},
	"MPEIN": {Summary: "the PCIe link", Indexes: Fields{"depth": 0, "node": 0, "pcie_index": 0}},
	"MPCNT": {Summary: "PCIe error counters", Indexes: Fields{"depth": 0, "grp": 0, "node": 0, "pcie_index": 0}},
	"PAOS":  {Summary: "administrative and operational state of the port", Indexes: Fields{"local_port": 1, "lp_msb": 0, "swid": 0}},
	"PTYS": {
		Summary: "speeds: supported, enabled and in use", Indexes: Fields{"local_port": 1, "lp_msb": 0, "port_type": 0, "proto_mask": 4},
		Choices: Fields{"proto_mask": 4},
	},
	"PMTU": {Summary: "the port's MTU", Indexes: Fields{"i_e": 0, "local_port": 1, "lp_msb": 0}},
	"PFCC": {Summary: "pause and PFC", Indexes: Fields{"dcbx_operation_type": 0, "local_port": 1, "lp_msb": 0, "pnat": 0}},
	"PPLM": {Summary: "FEC: supported, chosen and in use", Indexes: Fields{"local_port": 1, "lp_msb": 0, "pnat": 0, "port_type": 0}},
	"PPCNT": {
		Summary: "a group of port counters",
		Indexes: Fields{"grp": 0, "grp_profile": 0, "local_port": 1, "lp_msb": 0, "pnat": 0, "port_type": 0, "prio_tc": 0, "swid": 0},
		Choices: Fields{"grp": 63, "prio_tc": 7},
	},
	"PCMR":      {Summary: "checks and timestamps of the port", Indexes: Fields{"local_port": 1, "lp_msb": 0}, Writable: true},
	"QPTS":      {Summary: "the trust state", Indexes: Fields{"local_port": 1, "lp_msb": 0}},
	"ROCE_ACCL": {Summary: "RoCE on lossy fabrics: retransmission, slow restart, adaptive routing", Writable: true},
}
