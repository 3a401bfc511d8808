package linux

import (
	"errors"
	"fmt"
	"sync"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

// families has each family's protocol and, for a generic one, its name.
var families = map[host.Family]struct {
	protocol int
	generic  string
}{
	host.FamilyRoute:   {protocol: unix.NETLINK_ROUTE},
	host.FamilyRDMA:    {protocol: unix.NETLINK_RDMA},
	host.FamilyDevlink: {unix.NETLINK_GENERIC, unix.DEVLINK_GENL_NAME},
	host.FamilyEthtool: {unix.NETLINK_GENERIC, unix.ETHTOOL_GENL_NAME},
}

// netlinker gives each request a socket of its own.
type netlinker struct {
	changes
	// generic maps a generic family's name to its number.
	generic sync.Map
}

func (n *netlinker) Do(request host.Request) ([][]byte, error) {
	family := families[request.Family]
	if family.generic != "" {
		var err error
		if request.Type, err = n.genericType(family.generic); err != nil {
			return nil, err
		}
	}
	flags := unix.NLM_F_ACK
	if request.Dump {
		flags = unix.NLM_F_DUMP
	}
	message := nl.NewNetlinkRequest(int(request.Type), flags)
	message.AddRawData(request.Payload)
	return message.Execute(family.protocol, 0)
}

func (n *netlinker) genericType(name string) (uint16, error) {
	if number, ok := n.generic.Load(name); ok {
		return number.(uint16), nil
	}
	family, err := netlink.GenlFamilyGet(name)
	if errors.Is(err, unix.ENOENT) {
		err = unix.EOPNOTSUPP
	}
	if err != nil {
		return 0, fmt.Errorf("netlink family %s: %w", name, err)
	}
	n.generic.Store(name, family.ID)
	return family.ID, nil
}
