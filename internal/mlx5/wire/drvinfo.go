package wire

import "golang.org/x/sys/unix"

// The layout of struct ethtool_drvinfo.
const (
	driverInfoSize     = 196
	driverFirmwareAt   = 68
	driverFirmwareSize = 32
)

// GetDriverInfo gives the buffer of ETHTOOL_GDRVINFO.
func GetDriverInfo() []byte {
	buffer := make([]byte, driverInfoSize)
	native.PutUint32(buffer, unix.ETHTOOL_GDRVINFO)
	return buffer
}

// ParseDriverFirmware gives the running firmware's version from the filled buffer. The PSID may follow it in brackets.
func ParseDriverFirmware(buffer []byte) string {
	return unix.ByteSliceToString(buffer[driverFirmwareAt : driverFirmwareAt+driverFirmwareSize])
}
