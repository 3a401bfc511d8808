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

// ParseDriverIdentity reads the driver's name and the device's bus address from a GetDriverInfo buffer after the call.
func ParseDriverIdentity(buffer []byte) (driver, address string) {
	const driverAt, addressAt, length = 4, 100, 32
	return unix.ByteSliceToString(buffer[driverAt:][:length]), unix.ByteSliceToString(buffer[addressAt:][:length])
}
