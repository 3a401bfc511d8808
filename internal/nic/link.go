package nic

// Link is the state of a port's link.
type Link struct {
	// Up says that the link carries traffic. On InfiniBand that is the state ACTIVE.
	Up      *bool `json:"up,omitempty"`
	AdminUp *bool `json:"admin_up,omitempty"`
	// Speed is unknown while the link is down.
	Speed    *Rate `json:"speed,omitempty"`
	MaxSpeed *Rate `json:"max_speed,omitempty"`
	MTU      *int  `json:"mtu,omitempty"`
}

// LinkSettings is the part of a link that can be declared. Up and MTU can also be set.
type LinkSettings struct {
	Up    *bool `json:"up,omitempty"`
	Speed *Rate `json:"speed,omitempty"`
	MTU   *int  `json:"mtu,omitempty"`
}

// PCIe is the state of a function's PCI Express link.
type PCIe struct {
	Width    *int `json:"width,omitempty"`
	MaxWidth *int `json:"max_width,omitempty"`
	// Transfers and MaxTransfers count transfers a second on one lane.
	Transfers    *float64 `json:"transfers_per_second,omitempty"`
	MaxTransfers *float64 `json:"max_transfers_per_second,omitempty"`
	// Errors has the AER totals by severity: correctable, nonfatal and fatal.
	Errors map[string]uint64 `json:"errors,omitempty"`
}

// PCIeSeverities lists the keys of PCIe.Errors.
var PCIeSeverities = []string{"correctable", "nonfatal", "fatal"}
