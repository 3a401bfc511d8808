package mlx5

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// models names the cards by PCI device id. In a VM the id is all that tells a VF from a PF.
var models = map[uint64]struct {
	name    string
	virtual bool
}{
	0x1011: {"Connect-IB", false},
	0x1012: {"Connect-IB VF", true},
	0x1013: {"ConnectX-4", false},
	0x1014: {"ConnectX-4 VF", true},
	0x1015: {"ConnectX-4 Lx", false},
	0x1016: {"ConnectX-4 Lx VF", true},
	0x1017: {"ConnectX-5", false},
	0x1018: {"ConnectX-5 VF", true},
	0x1019: {"ConnectX-5 Ex", false},
	0x101a: {"ConnectX-5 Ex VF", true},
	0x101b: {"ConnectX-6", false},
	0x101c: {"ConnectX-6 VF", true},
	0x101d: {"ConnectX-6 Dx", false},
	0x101e: {"ConnectX VF", true},
	0x101f: {"ConnectX-6 Lx", false},
	0x1021: {"ConnectX-7", false},
	0x1023: {"ConnectX-8", false},
	0x1025: {"ConnectX-9", false},
	0xa2d2: {"BlueField", false},
	0xa2d3: {"BlueField VF", true},
	0xa2d6: {"BlueField-2", false},
	0xa2dc: {"BlueField-3", false},
	0xa2df: {"BlueField-4", false},
}

// knownType says whether an RDMA device's hca_type, which is "MT" and the device id in decimal, is one of the models.
func knownType(hcaType string) bool {
	id, _ := strconv.ParseUint(strings.TrimPrefix(hcaType, "MT"), 10, 16)
	_, known := models[id]
	return known
}

// vpdSerial finds the keyword SN in the read-only part of PCI vital product data.
func vpdSerial(vpd []byte) string {
	const largeResource, readOnly, headerLen = 0x80, 0x90, 3
	for len(vpd) >= headerLen && vpd[0]&largeResource != 0 {
		tag, end := vpd[0], min(headerLen+int(binary.LittleEndian.Uint16(vpd[1:])), len(vpd))
		fields := vpd[headerLen:end]
		vpd = vpd[end:]
		for tag == readOnly && len(fields) >= headerLen {
			end := min(headerLen+int(fields[2]), len(fields))
			if string(fields[:2]) == "SN" {
				return strings.Trim(string(fields[headerLen:end]), " \x00")
			}
			fields = fields[end:]
		}
	}
	return ""
}
