package eeprom_test

import (
	"encoding/binary"
	"fmt"
	"syscall"

	"github.com/mlnx-exporter/mlnx_exporter/internal/eeprom"
)

// Memory is a made-up module, laid out from the standards' tables: the lower 128 bytes, the upper pages 0 to 0x11, then the 256 bytes at address A2h.
type Memory []byte

// A2 stands for address A2h where a page is asked for.
const A2 = 0x13

const size = 128*A2 + 256

// Set writes bytes at an offset of a page.
func (m Memory) Set(page, offset int, data ...byte) Memory {
	copy(m[128*page+offset:], data)
	return m
}

// Words writes big-endian words, which may be negative.
func (m Memory) Words(page, offset int, words ...int) Memory {
	for i, word := range words {
		binary.BigEndian.PutUint16(m[128*page+offset+2*i:], uint16(word))
	}
	return m
}

// Text writes a field of 16 bytes, padded with blanks.
func (m Memory) Text(offset int, text string) Memory {
	return m.Set(0, offset, fmt.Appendf(nil, "%-16s", text)[:16]...)
}

// Read is an eeprom.Reader that refuses what the kernel refuses.
func (m Memory) Read(span eeprom.Span) ([]byte, error) {
	page, end := int(span.Page), span.Offset+span.Length
	if end > 256 || span.Offset < 128 && (page > 0 || end > 128) {
		return nil, syscall.EINVAL
	}
	if span.Address == eeprom.AddressA2 {
		page = A2
	}
	return m[128*page+span.Offset : 128*page+end], nil
}

// The limits that the three modules share, in the order high alarm, low alarm, high warning, low warning.
var (
	temperatureLimits = []int{80 * 256, -10 * 256, 70 * 256, -5 * 256}
	voltageLimits     = []int{36300, 29700, 34650, 31350}
	biasLimits        = []int{7500, 1000, 6000, 2000}   // 15, 2, 12 and 4 mA
	txLimits          = []int{31623, 1000, 19953, 1995} // 5, -10, 3 and -7 dBm
	rxLimits          = []int{39811, 100, 25119, 501}   // 6, -20, 4 and -13 dBm
)

// SFP is an internally calibrated 25GBASE-SR module at -2.5 °C.
func SFP() Memory {
	return make(Memory, size).Set(0, 0, 0x03, 0x04, 0x07).Set(0, 92, 0x68, 0xf0, 0x08).
		Text(20, "ACME").Text(40, "SFP-25G-SR").Text(68, "S0001").
		Words(A2, 0, temperatureLimits...).Words(A2, 8, voltageLimits...).Words(A2, 16, biasLimits...).
		Words(A2, 24, txLimits...).Words(A2, 32, rxLimits...).
		Words(A2, 96, -640, 33012, 3250, 10000, 5012)
}

// QSFP28 is a 100GBASE-SR4 module whose last lane is dark.
func QSFP28() Memory {
	return make(Memory, size).Set(0, 0, 0x11, 0x07).Set(0, 128, 0x11, 0xcc, 0x0c).Set(0, 220, 0x3c).
		Text(148, "ACME").Text(168, "QSFP-100G-SR4").Text(196, "Q0002").
		Words(0, 22, 8640).Words(0, 26, 32505).
		Words(0, 34, 10000, 5012, 1000, 0).Words(0, 42, 3500, 3600, 3700, 3800).Words(0, 50, 12589, 10000, 7943, 6310).
		Words(3, 128, temperatureLimits...).Words(3, 144, voltageLimits...).
		Words(3, 176, rxLimits...).Words(3, 184, biasLimits...).Words(3, 192, txLimits...)
}

// OSFP is a 400GBASE-DR4 module of CMIS 5.0, with four of the memory's eight lanes in use.
func OSFP() Memory {
	return make(Memory, size).Set(0, 0, 0x19, 0x50, 0x00, 0x06).Set(0, 85, 0x02, 0x4f, 0x1c, 0x44, 0x01, 0xff).Set(0, 128, 0x19).
		Text(129, "ACME").Text(148, "OSFP-400G-DR4").Text(166, "C0003").
		Words(0, 14, 15744, 32355).Set(1, 159, 0x03, 0x07).
		Words(2, 128, temperatureLimits...).Words(2, 136, voltageLimits...).
		Words(2, 176, txLimits...).Words(2, 184, biasLimits...).Words(2, 192, rxLimits...).
		Words(0x11, 154, 15849, 12589, 10000, 7943).Words(0x11, 170, 4000, 4100, 4200, 4300).Words(0x11, 186, 19953, 10000, 5012, 1000).
		Set(0x11, 206, 0x10, 0x10, 0x10, 0x10)
}
