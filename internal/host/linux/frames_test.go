package linux

import (
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

func TestProtocolFor(t *testing.T) {
	const bridge, bond, bridgedBond, gone = 1, 2, 3, 4
	byIndex := func(index int) (netlink.Link, error) {
		switch index {
		case bond:
			return &netlink.Bond{}, nil
		case bridgedBond:
			return &netlink.Bond{LinkAttrs: netlink.LinkAttrs{MasterIndex: bridge}}, nil
		}
		return nil, unix.ENODEV
	}
	for name, c := range map[string]struct {
		link netlink.LinkAttrs
		want uint16
	}{
		"alone":                 {netlink.LinkAttrs{}, unix.ETH_P_LLDP},
		"in a bridge":           {netlink.LinkAttrs{MasterIndex: bridge}, unix.ETH_P_ALL},
		"in a bond":             {netlink.LinkAttrs{MasterIndex: bond, Slave: &netlink.BondSlave{}}, unix.ETH_P_LLDP},
		"in a bond in a bridge": {netlink.LinkAttrs{MasterIndex: bridgedBond, Slave: &netlink.BondSlave{}}, unix.ETH_P_ALL},
		"in an unreadable bond": {netlink.LinkAttrs{MasterIndex: gone, Slave: &netlink.BondSlave{}}, unix.ETH_P_ALL},
	} {
		if got := protocolFor(&c.link, byIndex); got != c.want {
			t.Errorf("%s: got %#x, want %#x", name, got, c.want)
		}
	}
}
