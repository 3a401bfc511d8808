package conformance

import (
	"encoding/binary"
	"errors"
	"fmt"
	"syscall"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5/wire"
)

// A write goes straight to the driver. The product's writers cannot serve here: they refuse bad values first.
type write func(*port) error

// Numbers from the kernel's dcbnl.h.
const (
	cmdSet, cmdSetMode, cmdDelete = 20, 23, 27

	attrInterface, attrIEEE, attrMode = 1, 13, 14

	attrETS, attrPFC, attrApps, attrMaxRate, attrBuffer = 1, 2, 3, 7, 10
	attrApp                                             = 1
)

// errModeRefused is the answer to a bad DCBX mode, which comes without an errno.
var errModeRefused = errors.New("DCBX mode refused")

// dcb sends one attribute and returns the byte in which the reply holds the driver's answer.
func (p *port) dcb(command uint8, attr *nl.RtAttr) uint8 {
	payload := append([]byte{unix.AF_UNSPEC, command, 0, 0}, nl.NewRtAttr(attrInterface, nl.ZeroTerminated(p.Interface)).Serialize()...)
	replies, err := p.host.Netlink.Do(host.Request{Family: host.FamilyRoute, Type: unix.RTM_SETDCB, Payload: append(payload, attr.Serialize()...)})
	p.must(err) // the kernel acknowledges even what the driver refuses
	for _, reply := range replies {
		attrs, err := nl.ParseRouteAttr(reply[4:])
		p.must(err)
		if len(attrs) == 1 && attrs[0].Attr.Type == attr.Type && len(attrs[0].Value) == 1 {
			return attrs[0].Value[0]
		}
	}
	p.t.Fatalf("no answer in the reply %x", replies)
	return 0
}

func ieee(command uint8, sections ...*nl.RtAttr) write {
	return func(p *port) error {
		nest := nl.NewRtAttr(attrIEEE, nil)
		for _, section := range sections {
			nest.AddChild(section)
		}
		if answer := p.dcb(command, nest); answer != 0 {
			return syscall.Errno(-answer)
		}
		return nil
	}
}

func set(sections ...*nl.RtAttr) write { return ieee(cmdSet, sections...) }

func remove(sections ...*nl.RtAttr) write { return ieee(cmdDelete, sections...) }

func section[T wire.ETS | wire.PFC | wire.MaxRate | wire.Buffer | wire.App](kind int, value T) *nl.RtAttr {
	data, _ := binary.Append(nil, binary.NativeEndian, value) // it fails only for a type without a fixed size
	return nl.NewRtAttr(kind, data)
}

func ets(tsa, shares, priorityTC [8]uint8) *nl.RtAttr {
	return section(attrETS, wire.ETS{Classes: 8, TSA: tsa, Bandwidth: shares, PrioTC: priorityTC})
}

func pfc(mask uint8, cableLength uint16) *nl.RtAttr {
	return section(attrPFC, wire.PFC{Classes: 8, Enabled: mask, CableLength: cableLength})
}

func rates(kilobits ...uint64) *nl.RtAttr {
	var all wire.MaxRate
	copy(all[:], kilobits)
	return section(attrMaxRate, all)
}

func buffers(priorityBuffer [8]uint8, sizes ...uint32) *nl.RtAttr {
	all := wire.Buffer{PrioBuffer: priorityBuffer}
	copy(all.Size[:], sizes)
	return section(attrBuffer, all)
}

func app(selector uint8, protocol uint16, priority uint8) *nl.RtAttr {
	table := nl.NewRtAttr(attrApps, nil)
	table.AddChild(section(attrApp, wire.App{Selector: selector, Protocol: protocol, Priority: priority}))
	return table
}

func dscp(value uint16, priority uint8) *nl.RtAttr { return app(wire.SelectorDSCP, value, priority) }

func dcbx(mode uint8) write {
	return func(p *port) error {
		if p.dcb(cmdSetMode, nl.NewRtAttr(attrMode, []byte{mode})) != 0 {
			return errModeRefused
		}
		return nil
	}
}

func ethtool(words ...uint32) write {
	return func(p *port) error {
		buffer, err := binary.Append(nil, binary.NativeEndian, words)
		p.must(err)
		return p.host.Ethtool.Command("", p.Interface, buffer)
	}
}

func globalPause(autoneg, rx, tx uint32) write {
	return ethtool(unix.ETHTOOL_SPAUSEPARAM, autoneg, rx, tx)
}

// stallTimeout sets tunable 3, of type 2 (u16) and 2 bytes. Both supported machines are little-endian.
func stallTimeout(milliseconds uint32) write {
	return ethtool(unix.ETHTOOL_STUNABLE, 3, 2, 2, milliseconds)
}

func ccParam(name, text string) write {
	return func(p *port) error {
		return p.host.Sys.WriteFile(fmt.Sprintf("kernel/debug/mlx5/%s/cc_params/%s", p.PCI, name), []byte(text))
	}
}

// losslessSize sets buffer 1 to the least that a lossless buffer needs on this port, plus extra bytes.
func losslessSize(extra int) write {
	return func(p *port) error {
		const cableLength, maxMTU = 7, 9978
		link, err := p.driver.Link(p.Port)
		p.must(err)
		headroom := (301+216*cableLength/100)*int(*link.MaxSpeed/1e9) + 272*(*link.MTU)/100
		return set(buffers(priority3Apart, roomy, uint32(headroom+maxMTU+cell+extra)))(p)
	}
}
