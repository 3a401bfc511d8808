package wire

import (
	"math"

	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Numbers from the kernel's ethtool.h.
const (
	tunableStallTimeout = 3
	tunableTypeU16      = 2

	linkSettingsLen     = 48
	linkSettingsWordsAt = 15
)

func words(size int, list ...uint32) []byte {
	buffer := make([]byte, size)
	for i, word := range list {
		native.PutUint32(buffer[4*i:], word)
	}
	return buffer
}

// Pause is struct ethtool_pauseparam.
type Pause struct{ Autoneg, RX, TX bool }

// GetPause makes the buffer that asks for global pause.
func GetPause() []byte { return words(16, unix.ETHTOOL_GPAUSEPARAM) }

// ParsePause reads a GetPause buffer after the call.
func ParsePause(buffer []byte) Pause {
	on := func(at int) bool { return native.Uint32(buffer[at:]) != 0 }
	return Pause{Autoneg: on(4), RX: on(8), TX: on(12)}
}

// SetPause makes the buffer that sets global pause. It leaves autonegotiation off, since mlx5 refuses it.
func SetPause(rx, tx bool) []byte {
	word := map[bool]uint32{true: 1}
	return words(16, unix.ETHTOOL_SPAUSEPARAM, 0, word[rx], word[tx])
}

// tunableValueAt is the size of struct ethtool_tunable, which the value follows.
const tunableValueAt = 16

// GetStallTimeout makes the buffer that asks for the PFC stall prevention timeout.
func GetStallTimeout() []byte {
	return words(tunableValueAt+2, unix.ETHTOOL_GTUNABLE, tunableStallTimeout, tunableTypeU16, 2)
}

// SetStallTimeout makes the buffer that sets the PFC stall prevention timeout.
func SetStallTimeout(milliseconds uint16) []byte {
	return native.AppendUint16(words(tunableValueAt, unix.ETHTOOL_STUNABLE, tunableStallTimeout, tunableTypeU16, 2), milliseconds)
}

// ParseStallTimeout reads the milliseconds from a GetStallTimeout buffer after the call.
func ParseStallTimeout(buffer []byte) int {
	const auto, autoMilliseconds = math.MaxUint16, 100
	if value := native.Uint16(buffer[tunableValueAt:]); value != auto {
		return int(value)
	}
	return autoMilliseconds
}

// GetLinkSettings makes the buffer that asks for speed and link modes. The kernel answers
// only when maskWords is its own size of a mode mask; LinkMaskWords reads that from a try with 0.
func GetLinkSettings(maskWords int) []byte {
	buffer := words(linkSettingsLen+3*4*maskWords, unix.ETHTOOL_GLINKSETTINGS)
	buffer[linkSettingsWordsAt] = byte(maskWords)
	return buffer
}

// LinkMaskWords gives the kernel's size of a mode mask, which it sends negated.
func LinkMaskWords(buffer []byte) int { return max(0, -int(int8(buffer[linkSettingsWordsAt]))) }

// linkModes has the speed of each run of ETHTOOL_LINK_MODE bits, from 1 Gbit/s up.
var linkModes = []struct {
	first, last int
	speed       nic.Rate
}{
	{4, 5, 1 * nic.Gbps}, {12, 12, 10 * nic.Gbps}, {15, 15, 2500 * nic.Mbps}, {17, 17, 1 * nic.Gbps},
	{18, 19, 10 * nic.Gbps}, {21, 22, 20 * nic.Gbps}, {23, 26, 40 * nic.Gbps}, {27, 30, 56 * nic.Gbps},
	{31, 33, 25 * nic.Gbps}, {34, 35, 50 * nic.Gbps}, {36, 39, 100 * nic.Gbps}, {40, 40, 50 * nic.Gbps},
	{41, 41, 1 * nic.Gbps}, {42, 46, 10 * nic.Gbps}, {47, 47, 2500 * nic.Mbps}, {48, 48, 5 * nic.Gbps},
	{52, 56, 50 * nic.Gbps}, {57, 61, 100 * nic.Gbps}, {62, 66, 200 * nic.Gbps}, {69, 73, 400 * nic.Gbps},
	{75, 79, 100 * nic.Gbps}, {80, 84, 200 * nic.Gbps}, {85, 89, 400 * nic.Gbps}, {93, 98, 800 * nic.Gbps},
	{103, 108, 200 * nic.Gbps}, {109, 114, 400 * nic.Gbps}, {115, 120, 800 * nic.Gbps},
}

// ParseLinkSettings reads the speed, and the highest that the port supports, from a GetLinkSettings
// buffer after the call. Each is 0 where the driver does not know it.
func ParseLinkSettings(buffer []byte) (speed, highest nic.Rate) {
	if megabits := int32(native.Uint32(buffer[4:])); megabits > 0 {
		speed = nic.Rate(megabits) * nic.Mbps
	}
	masks := buffer[linkSettingsLen:]
	supported := masks[:len(masks)/3]
	for _, run := range linkModes {
		for bit := run.first; bit <= run.last && bit < 8*len(supported); bit++ {
			if native.Uint32(supported[bit/32*4:])>>(bit%32)&1 == 1 {
				highest = max(highest, run.speed)
			}
		}
	}
	return speed, highest
}
