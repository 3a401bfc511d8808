package wire

import (
	"fmt"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/eeprom"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

// The attributes of ETHTOOL_MSG_MODULE_EEPROM_GET, from the kernel's ethtool_netlink.h.
const (
	moduleAttrHeader  = 1
	moduleAttrOffset  = 2
	moduleAttrLength  = 3
	moduleAttrPage    = 4
	moduleAttrAddress = 6
	moduleAttrData    = 7
)

// GetModuleMemory asks for a span of the memory of an interface's module. The ioctl cannot stand in: it does not know CMIS.
func GetModuleMemory(name string, span eeprom.Span) host.Request {
	header := nl.NewRtAttr(moduleAttrHeader|unix.NLA_F_NESTED, nil)
	header.AddRtAttr(unix.ETHTOOL_A_HEADER_DEV_NAME, nl.ZeroTerminated(name))
	return host.Request{
		Key:    host.InterfaceKey(name, fmt.Sprintf("module-%02x-%02x-%d.hex", span.Address, span.Page, span.Offset)),
		Family: host.FamilyEthtool,
		Payload: encode([]byte{unix.ETHTOOL_MSG_MODULE_EEPROM_GET, unix.ETHTOOL_GENL_VERSION, 0, 0}, header,
			nl.NewRtAttr(moduleAttrOffset, nl.Uint32Attr(uint32(span.Offset))),
			nl.NewRtAttr(moduleAttrLength, nl.Uint32Attr(uint32(span.Length))),
			nl.NewRtAttr(moduleAttrPage, nl.Uint8Attr(span.Page)),
			nl.NewRtAttr(moduleAttrAddress, nl.Uint8Attr(span.Address))),
	}
}

// ParseModuleMemory reads the answer to GetModuleMemory.
func ParseModuleMemory(replies [][]byte) ([]byte, error) {
	if len(replies) == 0 {
		return nil, malformed("module memory reply")
	}
	top, err := parseMessage(replies[0])
	return top.get(moduleAttrData), err
}
