package nic

// RDMAPort is the state of a port of an RDMA device.
type RDMAPort struct {
	// State is the logical state: DOWN, INIT, ARMED or ACTIVE.
	State string `json:"state"`
	// PhysicalState is LinkUp, Polling, Disabled and so on.
	PhysicalState string `json:"physical_state,omitempty"`
	GUID          string `json:"guid,omitempty"`
	// LID is in decimal, and empty on Ethernet.
	LID string `json:"lid,omitempty"`
	// ToS is the default type of service, where it can be read without writing.
	ToS *int `json:"tos,omitempty"`
}

// Active says that the port carries traffic.
func (p RDMAPort) Active() bool { return p.State == "ACTIVE" }

// GID is one used slot of a port's GID table.
type GID struct {
	Index int    `json:"index"`
	GID   string `json:"gid"`
	// Type is "IB/RoCE v1" or "RoCE v2".
	Type string `json:"type,omitempty"`
	// IP is the address that a RoCE GID stands for.
	IP        string `json:"ip,omitempty"`
	Interface string `json:"interface,omitempty"`
}

// Counters holds counters by their kernel name. An absent name was not read, which is not the same as 0.
type Counters map[string]uint64
