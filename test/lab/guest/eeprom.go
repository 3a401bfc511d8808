//go:build guest

package guest

import (
	"encoding/binary"
	"fmt"
	"testing"
)

// An EEPROM is a module's memory, as the driver's knob takes it: 128 bytes of lower memory, upper pages
// 0 to 0x11, then the 256 bytes at address A2h. The zero value is an empty cage.
type EEPROM [2688]byte

// A2 stands in place of a page number for an SFP's second address.
const A2 = 0x13

// Put writes bytes where a specification places them: at an offset of 0 to 255 within a page.
func (e *EEPROM) Put(page, offset int, data ...byte) {
	copy(e[page*128+offset:], data)
}

// PutWords writes big-endian 16-bit numbers, which may be negative.
func (e *EEPROM) PutWords(page, offset int, words ...int) {
	for i, word := range words {
		e.Put(page, offset+2*i, binary.BigEndian.AppendUint16(nil, uint16(word))...)
	}
}

// PutText writes a field of 16 characters, padded with spaces.
func (e *EEPROM) PutText(page, offset int, text string) {
	e.Put(page, offset, fmt.Appendf(nil, "%-16s", text)[:16]...)
}

// Plug puts a module into the port's cage.
func (p Port) Plug(t testing.TB, e *EEPROM) {
	t.Helper()
	p.writeKnob(t, "eeprom", e[:])
}

// A Module is a made-up optical module.
type Module struct {
	Name   string
	EEPROM func() *EEPROM // a new copy, which a test may change
}

// Modules has one module for each management interface. [Load] gives port n module n mod 3.
var Modules = []Module{{"SFF-8636", sff8636}, {"CMIS", cmis}, {"SFF-8472", sff8472}}

// All three specifications use the same units, and order limits as high alarm, low alarm, high warning,
// low warning. Every lane differs, so that a mix-up shows.
var (
	temperatureLimits = []int{75 * 256, -5 * 256, 70 * 256, 2 * 256} // 1/256 °C
	voltageLimits     = []int{36300, 29700, 34650, 31350}            // 100 µV
	biasLimits        = []int{6500, 1500, 6000, 2000}                // 2 µA
	txPowerLimits     = []int{31623, 1000, 19953, 1585}              // 0.1 µW
	rxPowerLimits     = []int{34674, 501, 21878, 794}
	bias              = []int{3500, 3550, 3600, 3650, 3700, 3750, 3800, 3850}
	txPower           = []int{8100, 8200, 8300, 8400, 8500, 8600, 8700, 8800}
	rxPower           = []int{6100, 6200, 6300, 6400, 6500, 6600, 6700, 6800}
)

const vendor = "LAB OPTICS"

// sff8472 is a 25GBASE-SR SFP28.
func sff8472() *EEPROM {
	e := new(EEPROM)
	e.Put(0, 0, 0x03, 0x04, 0x07) // SFP, two-wire interface, LC
	e.PutText(0, 20, vendor)
	e.Put(0, 36, 0x02) // 25GBASE-SR
	e.PutText(0, 40, "LAB-SFP28-SR")
	e.PutWords(0, 60, 850)
	e.PutText(0, 68, "LAB8472001")
	e.Put(0, 92, 0x68, 0x80, 0x08) // internally calibrated diagnostics, alarm flags, revision 12.3
	for i, limits := range [][]int{temperatureLimits, voltageLimits, biasLimits, txPowerLimits, rxPowerLimits} {
		e.PutWords(A2, 8*i, limits...)
	}
	e.PutWords(A2, 96, 36*256+64, 33100, bias[0], txPower[0], rxPower[0])
	return e
}

// sff8636 is a 100GBASE-SR4 QSFP28.
func sff8636() *EEPROM {
	e := new(EEPROM)
	e.Put(0, 0, 0x11, 0x07) // QSFP28, revision 2.5 to 2.7, paged
	e.PutWords(0, 22, 41*256+128)
	e.PutWords(0, 26, 32900)
	e.PutWords(0, 34, rxPower[:4]...)
	e.PutWords(0, 42, bias[:4]...)
	e.PutWords(0, 50, txPower[:4]...)
	e.Put(0, 128, 0x11, 0x8c, 0x0c, 0x80) // QSFP28, power class 3, MPO, see byte 192
	e.PutText(0, 148, vendor)
	e.PutText(0, 168, "LAB-QSFP28-SR4")
	e.PutWords(0, 186, 850*20)
	e.Put(0, 192, 0x02) // 100GBASE-SR4
	e.PutText(0, 196, "LAB8636001")
	e.Put(0, 220, 0x3c) // monitors temperature, voltage, average receive power and transmit power
	e.PutWords(3, 128, temperatureLimits...)
	e.PutWords(3, 144, voltageLimits...)
	e.PutWords(3, 176, rxPowerLimits...)
	e.PutWords(3, 184, biasLimits...)
	e.PutWords(3, 192, txPowerLimits...)
	return e
}

// cmis is a 400GBASE-SR8 QSFP-DD.
func cmis() *EEPROM {
	e := new(EEPROM)
	e.Put(0, 0, 0x18, 0x50, 0x00, 0x06) // QSFP-DD, revision 5.0, paged, ready
	e.PutWords(0, 14, 48*256+192, 32700)
	e.Put(0, 85, 0x01, 0x11, 0x10, 0x88, 0x01, 0xff) // multimode; one application of 8 lanes on each side
	e.Put(0, 128, 0x18)
	e.PutText(0, 129, vendor)
	e.PutText(0, 148, "LAB-QSFPDD-SR8")
	e.PutText(0, 166, "LABCMIS001")
	e.Put(0, 203, 0x28) // MPO 1x16
	e.PutWords(1, 138, 850*20)
	e.Put(1, 159, 0x03, 0x07) // monitors temperature and voltage; bias (unscaled) and both powers
	e.PutWords(2, 128, temperatureLimits...)
	e.PutWords(2, 136, voltageLimits...)
	e.PutWords(2, 176, txPowerLimits...)
	e.PutWords(2, 184, biasLimits...)
	e.PutWords(2, 192, rxPowerLimits...)
	e.PutWords(0x11, 154, txPower...)
	e.PutWords(0x11, 170, bias...)
	e.PutWords(0x11, 186, rxPower...)
	return e
}
