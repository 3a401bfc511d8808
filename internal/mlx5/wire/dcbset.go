package wire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

// Numbers from the kernel's dcbnl.h.
const (
	dcbCmdIEEESet    = 20
	dcbCmdSetDCBX    = 23
	dcbCmdIEEEDelete = 27
)

// The modes that SetDCBX takes: firmware in charge, or the host with both CEE and IEEE.
const (
	DCBXModeFirmware = 0
	DCBXModeHost     = 0x0d
)

func dcbWrite(command uint8, name string, attribute *nl.RtAttr) host.Request {
	return host.Request{Family: host.FamilyRoute, Type: unix.RTM_SETDCB, Payload: dcbPayload(command, name, attribute)}
}

// SetDCB replaces one struct. Each goes in a request of its own, since the kernel stops at the
// first that fails and does not say which.
func SetDCB[T ETS | PFC | MaxRate | Buffer](name string, value T) host.Request {
	var kind int
	switch any(value).(type) {
	case ETS:
		kind = ieeeAttrETS
	case PFC:
		kind = ieeeAttrPFC
	case MaxRate:
		kind = ieeeAttrMaxRate
	case Buffer:
		kind = ieeeAttrBuffer
	}
	data, _ := binary.Append(nil, native, value) // All four have a fixed size.
	ieee := nl.NewRtAttr(dcbAttrIEEE, nil)
	ieee.AddRtAttr(kind, data)
	return dcbWrite(dcbCmdIEEESet, name, ieee)
}

// AddApps adds entries to the application table. mlx5 replaces the entry that a DSCP had.
func AddApps(name string, apps []App) host.Request {
	return dcbWrite(dcbCmdIEEESet, name, appTable(apps))
}

// DeleteApps deletes entries, each of which must have its present priority.
func DeleteApps(name string, apps []App) host.Request {
	return dcbWrite(dcbCmdIEEEDelete, name, appTable(apps))
}

func appTable(apps []App) *nl.RtAttr {
	ieee := nl.NewRtAttr(dcbAttrIEEE, nil)
	table := ieee.AddRtAttr(ieeeAttrAppTable, nil)
	for _, app := range apps {
		table.AddRtAttr(ieeeAttrApp, native.AppendUint16([]byte{app.Selector, app.Priority}, app.Protocol))
	}
	return ieee
}

// SetDCBX sets who negotiates with the switch.
func SetDCBX(name string, mode uint8) host.Request {
	return dcbWrite(dcbCmdSetDCBX, name, nl.NewRtAttr(dcbAttrDCBX, []byte{mode}))
}

// ErrRefused says that the kernel passed a write on, and the driver said no.
var ErrRefused = errors.New("the driver refused")

// DCBVerdict reads the answer to a DCB write. The kernel acknowledges a set that the driver
// refused; the negated errno is a byte in the reply, or for the DCBX mode a mere 1.
func DCBVerdict(replies [][]byte) error {
	if len(replies) == 0 {
		return malformed("DCB reply")
	}
	top, err := parseMessage(replies[0])
	if err != nil {
		return err
	}
	ieee, mode := top.get(dcbAttrIEEE), top.get(dcbAttrDCBX)
	switch {
	case len(ieee) != 1 && len(mode) != 1:
		return malformed("DCB reply")
	case len(ieee) == 1 && ieee[0] != 0:
		return fmt.Errorf("%w: %w", ErrRefused, unix.Errno(-ieee[0]))
	case len(mode) == 1 && mode[0] != 0:
		return ErrRefused
	}
	return nil
}
