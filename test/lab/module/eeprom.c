// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/*
 * The module's EEPROM. A test writes the image: the 128 bytes of lower memory, upper pages 0 to 0x11,
 * then the 256 bytes at address A2h. An identifier of 0 is an empty cage.
 */
#include "lab.h"

#define HALF 128
#define LAST_PAGE 0x11
#define A2_START (HALF * (LAST_PAGE + 2))

enum { SFP = 0x03, QSFP = 0x0c, QSFP_PLUS = 0x0d, QSFP28 = 0x11 };

/* Like the real driver, the ioctl path does not know CMIS modules. */
int lab_get_module_info(struct net_device *netdev, struct ethtool_modinfo *info)
{
	struct lab_port *port = netdev_priv(netdev);

	switch (port->eeprom[0]) {
	case 0:
		return -EIO;
	case SFP:
		info->type = ETH_MODULE_SFF_8472;
		info->eeprom_len = ETH_MODULE_SFF_8472_LEN;
		return 0;
	case QSFP:
	case QSFP_PLUS:
	case QSFP28:
		info->type = ETH_MODULE_SFF_8636;
		info->eeprom_len = ETH_MODULE_SFF_8636_MAX_LEN;
		return 0;
	}
	return -EIO;
}

int lab_get_module_eeprom(struct net_device *netdev, struct ethtool_eeprom *request, u8 *data)
{
	struct lab_port *port = netdev_priv(netdev);

	port->calls.eeprom_reads++;
	for (u32 at = request->offset; at < request->offset + request->len; at++)
		*data++ = port->eeprom[port->eeprom[0] == SFP && at >= 2 * HALF ? A2_START + at - 2 * HALF : at];
	return 0;
}

/* The kernel has checked that the read stays within one half of a page. */
int lab_get_module_page(struct net_device *netdev, const struct ethtool_module_eeprom *request,
			struct netlink_ext_ack *extack)
{
	struct lab_port *port = netdev_priv(netdev);
	bool sfp = port->eeprom[0] == SFP, a2 = request->i2c_address == 0x51;

	port->calls.eeprom_reads++;
	if (!a2 && request->i2c_address != 0x50)
		return -EINVAL;
	if (!port->eeprom[0] || (a2 && !sfp) || request->page > (sfp ? 0 : LAST_PAGE))
		return -EIO;
	memcpy(request->data, port->eeprom + (a2 ? A2_START : request->page * HALF) + request->offset,
	       request->length);
	return request->length;
}

void lab_eeprom_init(struct lab_port *port)
{
	static_assert(LAB_EEPROM_SIZE == A2_START + 2 * HALF);
	port->eeprom_file = (struct debugfs_blob_wrapper){ port->eeprom, sizeof(port->eeprom) };
	debugfs_create_blob("eeprom", 0600, port->knobs, &port->eeprom_file);
}
