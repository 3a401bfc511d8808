package linux

import (
	"errors"
	"hash/crc32"
	"sync"
	"syscall"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// changes counts the kernel's notices of DCB and ethtool settings. The kernel queues a
// notice before it lets go of the RTNL lock, so draining the sockets after a read shows
// every change that the read could have seen, even one that was undone at once.
type changes struct {
	once    sync.Once
	mu      sync.Mutex
	sockets []subscription
	buffer  []byte
	// counts is indexed by a hash of the interface's name, which bounds it on hosts where interfaces come and go.
	counts [256]uint64
	// unnamed counts notices that were lost or unreadable, and so may be about any interface.
	unnamed uint64
}

type subscription struct {
	fd int
	// name finds the interface's name among a notice's attributes.
	name func(attributes []byte) ([]byte, bool)
}

func (c *changes) Changes(name string) uint64 {
	c.once.Do(c.subscribe)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, socket := range c.sockets {
		c.drain(socket)
	}
	return c.unnamed + c.counts[bucket(name)]
}

func bucket(name string) uint8 { return uint8(crc32.ChecksumIEEE([]byte(name))) }

// subscribe joins the groups that this kernel has. Without one, readers still compare the settings themselves.
func (c *changes) subscribe() {
	const dcbInterfaceName, ethtoolHeader = 1, 1
	c.buffer = make([]byte, 16<<10)
	c.join(unix.NETLINK_ROUTE, unix.RTNLGRP_DCB, func(attributes []byte) ([]byte, bool) {
		return attribute(attributes, dcbInterfaceName)
	})
	family, err := netlink.GenlFamilyGet(unix.ETHTOOL_GENL_NAME)
	if err != nil {
		return
	}
	for _, group := range family.Groups {
		c.join(unix.NETLINK_GENERIC, int(group.ID), func(attributes []byte) ([]byte, bool) {
			header, _ := attribute(attributes, ethtoolHeader)
			return attribute(header, unix.ETHTOOL_A_HEADER_DEV_NAME)
		})
	}
}

func (c *changes) join(protocol, group int, name func([]byte) ([]byte, bool)) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, protocol)
	if err != nil {
		return
	}
	if unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil ||
		unix.SetsockoptInt(fd, unix.SOL_NETLINK, unix.NETLINK_ADD_MEMBERSHIP, group) != nil {
		_ = unix.Close(fd)
		return
	}
	c.sockets = append(c.sockets, subscription{fd, name})
}

func (c *changes) drain(socket subscription) {
	// Both families put four bytes of their own between the netlink header and the attributes.
	const attributesAt = syscall.NLMSG_HDRLEN + 4
	const most = 1024
	for range most {
		n, err := unix.Read(socket.fd, c.buffer)
		if errors.Is(err, unix.EAGAIN) {
			return
		}
		if err == nil && n > attributesAt {
			if name, ok := socket.name(c.buffer[attributesAt:n]); ok {
				c.counts[bucket(unix.ByteSliceToString(name))]++
				continue
			}
		}
		c.unnamed++
	}
	c.unnamed++
}

func attribute(attributes []byte, kind uint16) ([]byte, bool) {
	list, err := nl.ParseRouteAttr(attributes)
	if err != nil {
		return nil, false
	}
	for _, entry := range list {
		if entry.Attr.Type&nl.NLA_TYPE_MASK == kind {
			return entry.Value, true
		}
	}
	return nil, false
}
