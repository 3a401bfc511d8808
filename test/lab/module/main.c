// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* Binds QEMU's devices as ConnectX functions, and builds each port from its parts. */
#include <linux/etherdevice.h>
#include <linux/hwmon.h>
#include <linux/module.h>

#include "lab.h"

#define MAX_PORTS 80

DEFINE_MUTEX(lab_lock);
struct dentry *lab_mlx5_debugfs;
static struct dentry *knobs_root;
static struct lab_port *ports[MAX_PORTS];

static const struct pci_device_id ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_INTEL, 0x10d3) },		/* e1000e: PCI Express, with AER */
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT, 0x0005) },		/* pci-testdev */
	{ PCI_DEVICE(PCI_VENDOR_ID_MELLANOX, LAB_DEVICE_ID) },	/* either, once it has been bound */
	{}
};

/* The top 40 bits of FNV-1a over the port's number and the name: exact as a float64, and distinct. */
u64 lab_value(const struct lab_port *port, const char *name)
{
	const u64 prime = 0x100000001b3;
	u64 hash = (0xcbf29ce484222325 ^ port->index) * prime;

	while (*name)
		hash = (hash ^ *name++) * prime;
	return hash >> 24;
}

/* A port's number is its place on the PCI buses, so it survives unbinding. */
static int port_index(const struct pci_dev *pdev)
{
	struct pci_dev *other = NULL;
	int index = 0;

	for_each_pci_dev(other)
		index += pci_match_id(ids, other) && pci_dev_id(other) < pci_dev_id((struct pci_dev *)pdev);
	return index;
}

static void create_call_counts(struct lab_port *port)
{
	debugfs_create_u64("name_reads", 0600, port->knobs, &port->calls.names);
	debugfs_create_u64("value_reads", 0600, port->knobs, &port->calls.values);
	debugfs_create_u64("dcb_reads", 0600, port->knobs, &port->calls.dcb_reads);
	debugfs_create_u64("dcb_writes", 0600, port->knobs, &port->calls.dcb_writes);
	debugfs_create_u64("eeprom_reads", 0600, port->knobs, &port->calls.eeprom_reads);
	debugfs_create_u64("link_bounces", 0600, port->knobs, &port->calls.link_bounces);
}

/* Undoes as much of probe as was done. */
static void remove(struct pci_dev *pdev)
{
	struct lab_port *port = pci_get_drvdata(pdev);

	debugfs_remove(port->knobs);
	debugfs_remove(port->cc_dir);

	mutex_lock(&lab_lock);
	lab_rdma_remove(port);
	ports[port->index] = NULL;
	if (ports[port->index ^ 1])
		RCU_INIT_POINTER(ports[port->index ^ 1]->peer, NULL);
	mutex_unlock(&lab_lock);
	synchronize_net();

	if (port->hwmon)
		hwmon_device_unregister(port->hwmon);
	if (port->netdev->reg_state == NETREG_REGISTERED)
		unregister_netdev(port->netdev);
	lab_devlink_remove(port);
	kvfree(port->values);
	free_netdev(port->netdev);
}

static int join_card(struct lab_port *port)
{
	struct lab_port *peer;

	guard(mutex)(&lab_lock);
	ports[port->index] = port;
	peer = ports[port->index ^ 1];
	if (peer) {
		rcu_assign_pointer(port->peer, peer);
		rcu_assign_pointer(peer->peer, port);
	}
	return lab_rdma_init(port);
}

static int probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	int index = port_index(pdev), err;
	struct net_device *netdev;
	struct lab_port *port;

	if (index >= MAX_PORTS)
		return -ENOSPC;
	netdev = alloc_etherdev(sizeof(*port));
	if (!netdev)
		return -ENOMEM;

	/* sysfs shows these copies, not the configuration space. */
	pdev->vendor = pdev->subsystem_vendor = PCI_VENDOR_ID_MELLANOX;
	pdev->device = LAB_DEVICE_ID;
	pdev->class = PCI_CLASS_NETWORK_ETHERNET << 8;

	port = netdev_priv(netdev);
	port->index = index;
	port->pdev = pdev;
	port->netdev = netdev;
	port->knobs = debugfs_create_dir(pci_name(pdev), knobs_root);
	pci_set_drvdata(pdev, port);

	create_call_counts(port);
	lab_netdev_setup(port);
	lab_stats_init(port);
	lab_dcb_init(port);
	lab_eeprom_init(port);
	lab_congestion_init(port);

	err = lab_devlink_init(port) ?: lab_hwmon_init(port) ?: register_netdev(netdev) ?: join_card(port);
	if (err)
		remove(pdev);
	return err;
}

static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = probe,
	.remove = remove,
};

static void remove_debugfs(void)
{
	debugfs_remove(knobs_root);
	debugfs_remove(lab_mlx5_debugfs);
}

static int __init lab_init(void)
{
	int err;

	knobs_root = debugfs_create_dir("mlx5_lab", NULL);
	lab_mlx5_debugfs = debugfs_create_dir("mlx5", NULL);
	err = pci_register_driver(&driver);
	if (err)
		remove_debugfs();
	return err;
}

static void __exit lab_exit(void)
{
	pci_unregister_driver(&driver);
	remove_debugfs();
}

module_init(lab_init);
module_exit(lab_exit);
MODULE_DESCRIPTION("Stand-in for the mlx5 driver, for a test guest");
MODULE_LICENSE("GPL");
