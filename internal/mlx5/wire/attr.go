// Package wire has the codecs of the kernel's ioctl and netlink messages. It does no I/O.
package wire

import (
	"encoding/binary"
	"fmt"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var native = binary.NativeEndian

// nl finds the byte order on first use and keeps it without a lock, so the first use is made before there are goroutines.
var _ = nl.NativeEndian()

// attr is one netlink attribute, its type cleared of the flags that only some nests carry.
type attr struct {
	kind  uint16
	value []byte
}

// attrs is the attributes of one level, in order.
type attrs []attr

// parseAttrs is not nl.ParseRouteAttr, which panics when the last attribute lacks its
// padding: a snapshot can hold any bytes.
func parseAttrs(data []byte) (attrs, error) {
	var list attrs
	for len(data) > 0 {
		if len(data) < unix.SizeofNlAttr {
			return nil, malformed("netlink attribute")
		}
		size := int(native.Uint16(data))
		if size < unix.SizeofNlAttr || size > len(data) {
			return nil, malformed("netlink attribute")
		}
		list = append(list, attr{native.Uint16(data[2:]) & nl.NLA_TYPE_MASK, data[unix.SizeofNlAttr:size]})
		data = data[min((size+3)&^3, len(data)):]
	}
	return list, nil
}

// parseMessage reads the attributes that follow a family header of four bytes, as DCB and generic netlink have.
func parseMessage(payload []byte) (attrs, error) {
	if len(payload) < 4 {
		return nil, malformed("netlink message")
	}
	return parseAttrs(payload[4:])
}

func malformed(what string) error { return fmt.Errorf("malformed %s: %w", what, nic.ErrBadOutput) }

// get gives the first value of a type, or nil.
func (a attrs) get(kind uint16) []byte {
	for _, entry := range a {
		if entry.kind == kind {
			return entry.value
		}
	}
	return nil
}

// nest gives the attributes inside the first of a type, and none where there is no such attribute.
func (a attrs) nest(kind uint16) (attrs, error) { return parseAttrs(a.get(kind)) }

// nests gives the attributes inside each of a type.
func (a attrs) nests(kind uint16) ([]attrs, error) {
	var list []attrs
	for _, entry := range a {
		if entry.kind != kind {
			continue
		}
		inner, err := parseAttrs(entry.value)
		if err != nil {
			return nil, err
		}
		list = append(list, inner)
	}
	return list, nil
}

func (a attrs) text(kind uint16) string { return unix.ByteSliceToString(a.get(kind)) }

// number reads an unsigned integer of any width.
func (a attrs) number(kind uint16) (uint64, bool) {
	switch value := a.get(kind); len(value) {
	case 1:
		return uint64(value[0]), true
	case 2:
		return uint64(native.Uint16(value)), true
	case 4:
		return uint64(native.Uint32(value)), true
	case 8:
		return native.Uint64(value), true
	default:
		return 0, false
	}
}

// encode appends attributes to a family header.
func encode(header []byte, list ...*nl.RtAttr) []byte {
	for _, entry := range list {
		header = append(header, entry.Serialize()...)
	}
	return header
}
