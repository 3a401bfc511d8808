package sim

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

func (m *Machine) devlink(request host.Request) ([][]byte, error) {
	header, attrs, err := splitHeader(request.Payload)
	if err != nil {
		return nil, err
	}
	command := header[0]
	if command != unix.DEVLINK_CMD_INFO_GET && command != unix.DEVLINK_CMD_HEALTH_REPORTER_GET {
		return nil, syscall.EOPNOTSUPP
	}
	bus, device := attrs.text(unix.DEVLINK_ATTR_BUS_NAME), attrs.text(unix.DEVLINK_ATTR_DEV_NAME)
	if !request.Dump && (bus == "" || device == "") {
		return nil, syscall.EINVAL
	}
	// A dump of reporters can be narrowed to one device; a dump of versions cannot.
	all := request.Dump && (device == "" || command == unix.DEVLINK_CMD_INFO_GET)
	m.mu.Lock()
	defer m.mu.Unlock()
	var replies [][]byte
	for _, p := range m.present() {
		switch {
		case !all && (bus != "pci" || device != p.pci):
		case command == unix.DEVLINK_CMD_INFO_GET:
			replies = append(replies, p.devlinkInfo())
		case request.Dump:
			replies = append(replies, p.reporters()...)
		default:
			name := attrs.text(unix.DEVLINK_ATTR_HEALTH_REPORTER_NAME)
			if !slices.Contains(deviceReporters, name) {
				return nil, syscall.EINVAL
			}
			replies = append(replies, p.reporter(name, nil))
		}
	}
	if replies == nil && !all {
		return nil, syscall.ENODEV
	}
	return replies, nil
}

func (p *port) devlinkHandle() []byte {
	return slices.Concat(textAttr(unix.DEVLINK_ATTR_BUS_NAME, "pci"), textAttr(unix.DEVLINK_ATTR_DEV_NAME, p.pci))
}

func (p *port) devlinkInfo() []byte {
	version := func(kind int, name, value string) []byte {
		return nest(kind, textAttr(unix.DEVLINK_ATTR_INFO_VERSION_NAME, name), textAttr(unix.DEVLINK_ATTR_INFO_VERSION_VALUE, value))
	}
	return generic(unix.DEVLINK_CMD_INFO_GET, p.devlinkHandle(),
		version(unix.DEVLINK_ATTR_INFO_VERSION_FIXED, "fw.psid", PSID),
		version(unix.DEVLINK_ATTR_INFO_VERSION_RUNNING, "fw.version", p.card.running),
		version(unix.DEVLINK_ATTR_INFO_VERSION_RUNNING, "fw", p.card.running),
		version(unix.DEVLINK_ATTR_INFO_VERSION_STORED, "fw.version", p.card.stored),
		version(unix.DEVLINK_ATTR_INFO_VERSION_STORED, "fw", p.card.stored),
		textAttr(unix.DEVLINK_ATTR_INFO_DRIVER_NAME, driverName))
}

var deviceReporters = []string{"fw", "fw_fatal", "vnic"}

// reporters lists those of the function, then those of its Ethernet port.
func (p *port) reporters() [][]byte {
	var replies [][]byte
	for _, name := range deviceReporters {
		replies = append(replies, p.reporter(name, nil))
	}
	if !p.infiniband {
		index := u32Attr(unix.DEVLINK_ATTR_PORT_INDEX, p.number%portsPerCard<<16|0xffff)
		replies = append(replies, p.reporter("tx", index), p.reporter("rx", index))
	}
	return replies
}

func (p *port) reporter(name string, portIndex []byte) []byte {
	const stateHealthy = 0
	return generic(unix.DEVLINK_CMD_HEALTH_REPORTER_GET, p.devlinkHandle(), portIndex,
		nest(unix.DEVLINK_ATTR_HEALTH_REPORTER,
			textAttr(unix.DEVLINK_ATTR_HEALTH_REPORTER_NAME, name),
			attr(unix.DEVLINK_ATTR_HEALTH_REPORTER_STATE, stateHealthy),
			u64Attr(unix.DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT, 0),
			u64Attr(unix.DEVLINK_ATTR_HEALTH_REPORTER_RECOVER_COUNT, 0)))
}
