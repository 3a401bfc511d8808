// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* The network interface: frames, the link, and ethtool's settings. */
#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>

#include "lab.h"

static void update_carrier(struct lab_port *port)
{
	if (netif_running(port->netdev) && !port->unplugged)
		netif_carrier_on(port->netdev);
	else
		netif_carrier_off(port->netdev);
}

void lab_bounce_link(struct lab_port *port)
{
	port->calls.link_bounces++;
	netif_carrier_off(port->netdev);
	update_carrier(port);
}

/* The kernel has already marked the interface as running, or not. */
static int open_or_stop(struct net_device *netdev)
{
	update_carrier(netdev_priv(netdev));
	return 0;
}

/* The two ports of a card hear each other, as if a cable joined them. */
static netdev_tx_t transmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct lab_port *port = netdev_priv(netdev), *peer;

	guard(rcu)();
	peer = rcu_dereference(port->peer);
	if (peer && netif_carrier_ok(peer->netdev))
		dev_forward_skb(peer->netdev, skb);
	else
		dev_kfree_skb_any(skb);
	return NETDEV_TX_OK;
}

/* Without ndo_change_mtu the kernel takes any MTU between min_mtu and max_mtu. */
static const struct net_device_ops netdev_ops = {
	.ndo_open = open_or_stop,
	.ndo_stop = open_or_stop,
	.ndo_start_xmit = transmit,
	.ndo_set_mac_address = eth_mac_addr,
};

static void get_drvinfo(struct net_device *netdev, struct ethtool_drvinfo *info)
{
	struct lab_port *port = netdev_priv(netdev);

	strscpy(info->driver, KBUILD_MODNAME);
	strscpy(info->fw_version, LAB_FIRMWARE " (" LAB_PSID ")");
	strscpy(info->bus_info, pci_name(port->pdev));
}

static int get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *link)
{
	static const int modes[] = {
		ETHTOOL_LINK_MODE_Autoneg_BIT,
		ETHTOOL_LINK_MODE_FIBRE_BIT,
		ETHTOOL_LINK_MODE_Pause_BIT,
		ETHTOOL_LINK_MODE_10000baseSR_Full_BIT,
		ETHTOOL_LINK_MODE_25000baseSR_Full_BIT,
		ETHTOOL_LINK_MODE_40000baseSR4_Full_BIT,
		ETHTOOL_LINK_MODE_50000baseSR2_Full_BIT,
		ETHTOOL_LINK_MODE_100000baseSR4_Full_BIT,
		ETHTOOL_LINK_MODE_100000baseCR2_Full_BIT,
		ETHTOOL_LINK_MODE_FEC_RS_BIT,
	};
	bool up = netif_carrier_ok(netdev);

	for (int i = 0; i < ARRAY_SIZE(modes); i++) {
		__set_bit(modes[i], link->link_modes.supported);
		__set_bit(modes[i], link->link_modes.advertising);
	}
	link->base.speed = up ? LAB_SPEED : SPEED_UNKNOWN;
	link->base.duplex = up ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	link->base.port = PORT_FIBRE;
	link->base.autoneg = AUTONEG_ENABLE;
	return 0;
}

static void get_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct lab_port *port = netdev_priv(netdev);

	pause->rx_pause = port->layout.rx_pause;
	pause->tx_pause = port->layout.tx_pause;
}

static int set_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct lab_port *port = netdev_priv(netdev);

	if (pause->autoneg)
		return -EINVAL;
	port->layout.rx_pause = pause->rx_pause;
	port->layout.tx_pause = pause->tx_pause;
	lab_layout_changed(port);
	return 0;
}

static int get_tunable(struct net_device *netdev, const struct ethtool_tunable *tunable, void *data)
{
	struct lab_port *port = netdev_priv(netdev);

	if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT)
		return -EINVAL;
	*(u16 *)data = port->stall_timeout;
	return 0;
}

static int set_tunable(struct net_device *netdev, const struct ethtool_tunable *tunable, const void *data)
{
	struct lab_port *port = netdev_priv(netdev);
	u16 ms;

	if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT)
		return -EINVAL;
	ms = *(const u16 *)data;
	if (ms == PFC_STORM_PREVENTION_AUTO)
		ms = 100;
	if (ms != PFC_STORM_PREVENTION_DISABLE && (ms < 80 || ms > 8000))
		return -EINVAL;
	port->stall_timeout = ms;
	return 0;
}

static const struct ethtool_ops ethtool_ops = {
	.get_drvinfo = get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = get_link_ksettings,
	.get_pauseparam = get_pauseparam,
	.set_pauseparam = set_pauseparam,
	.get_tunable = get_tunable,
	.set_tunable = set_tunable,
	.get_sset_count = lab_get_sset_count,
	.get_strings = lab_get_strings,
	.get_ethtool_stats = lab_get_stats,
	.get_module_info = lab_get_module_info,
	.get_module_eeprom = lab_get_module_eeprom,
	.get_module_eeprom_by_page = lab_get_module_page,
};

static int set_unplugged(void *data, u64 value)
{
	struct lab_port *port = data;

	rtnl_lock();
	port->unplugged = value;
	update_carrier(port);
	rtnl_unlock();
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(unplugged_fops, NULL, set_unplugged, "%llu\n");

void lab_netdev_setup(struct lab_port *port)
{
	const u8 address[ETH_ALEN] = { 0x02, 0x00, 0x5e, 0x10, 0x00, port->index };
	struct net_device *netdev = port->netdev;

	snprintf(netdev->name, IFNAMSIZ, "eth%d", port->index);
	SET_NETDEV_DEV(netdev, &port->pdev->dev);
	eth_hw_addr_set(netdev, address);
	netdev->netdev_ops = &netdev_ops;
	netdev->ethtool_ops = &ethtool_ops;
	netdev->max_mtu = LAB_MAX_MTU;
	netif_carrier_off(netdev);

	port->layout.rx_pause = port->layout.tx_pause = true;
	port->stall_timeout = 8000;
	debugfs_create_file_unsafe("unplugged", 0200, port->knobs, port, &unplugged_fops);
}
