// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/*
 * Firmware versions and health reporters. As in the real driver there are two devlink instances:
 * pci/ADDRESS, and auxiliary/mlx5_core.eth.N, which owns the port with its tx and rx reporters.
 */
#include <linux/auxiliary_bus.h>

#include "lab.h"

#define FUNCTION_REPORTERS 3

static const struct devlink_health_reporter_ops reporters[LAB_REPORTERS] = {
	{ .name = "fw" }, { .name = "fw_fatal" }, { .name = "vnic" }, { .name = "tx" }, { .name = "rx" },
};

static int get_info(struct devlink *devlink, struct devlink_info_req *reply, struct netlink_ext_ack *extack)
{
	struct lab_port *port = *(struct lab_port **)devlink_priv(devlink);
	char stored[sizeof(port->stored_firmware)];

	strscpy(stored, port->stored_firmware);
	stored[strcspn(stored, "\n")] = '\0';
	return devlink_info_version_fixed_put(reply, "fw.psid", LAB_PSID) ?:
	       devlink_info_version_running_put(reply, "fw.version", LAB_FIRMWARE) ?:
	       devlink_info_version_running_put(reply, "fw", LAB_FIRMWARE) ?:
	       devlink_info_version_stored_put(reply, "fw.version", stored) ?:
	       devlink_info_version_stored_put(reply, "fw", stored);
}

static const struct devlink_ops function_ops = { .info_get = get_info };
static const struct devlink_ops eth_ops;

static int set_health_error(void *reporter, u64 value)
{
	if (value)
		devlink_health_report(reporter, "planted by a test", NULL);
	else
		devlink_health_reporter_state_update(reporter, DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(health_error_fops, NULL, set_health_error, "%llu\n");

static int create_reporters(struct lab_port *port)
{
	struct dentry *dir = debugfs_create_dir("health_error", port->knobs);

	for (int i = 0; i < LAB_REPORTERS; i++) {
		struct devlink_health_reporter *reporter = i < FUNCTION_REPORTERS ?
			devlink_health_reporter_create(port->devlink, &reporters[i], 0, NULL) :
			devlink_port_health_reporter_create(&port->devlink_port, &reporters[i], 0, NULL);

		if (IS_ERR(reporter))
			return PTR_ERR(reporter);
		port->reporters[i] = reporter;
		debugfs_create_file_unsafe(reporters[i].name, 0200, dir, reporter, &health_error_fops);
	}
	return 0;
}

static void release_eth_device(struct device *dev)
{
	kfree(to_auxiliary_dev(dev));
}

static int create_eth_device(struct lab_port *port)
{
	struct auxiliary_device *eth = kzalloc(sizeof(*eth), GFP_KERNEL);
	int err;

	if (!eth)
		return -ENOMEM;
	eth->name = "eth";
	eth->id = port->index;
	eth->dev.parent = &port->pdev->dev;
	eth->dev.release = release_eth_device;
	err = auxiliary_device_init(eth);
	if (err) {
		kfree(eth);
		return err;
	}
	err = auxiliary_device_add(eth);
	if (err)
		auxiliary_device_uninit(eth);
	else
		port->eth_device = eth;
	return err;
}

static int create_eth_port(struct lab_port *port)
{
	struct devlink_port_attrs attrs = {
		.flavour = DEVLINK_PORT_FLAVOUR_PHYSICAL,
		.phys.port_number = port->index % 2,
	};
	int err;

	port->eth_devlink = devlink_alloc(&eth_ops, 0, &port->eth_device->dev);
	if (!port->eth_devlink)
		return -ENOMEM;
	err = devl_nested_devlink_set(port->devlink, port->eth_devlink);
	devlink_register(port->eth_devlink);
	devlink_port_attrs_set(&port->devlink_port, &attrs);
	SET_NETDEV_DEVLINK_PORT(port->netdev, &port->devlink_port);
	return err ?: devlink_port_register(port->eth_devlink, &port->devlink_port, 0xffff);
}

int lab_devlink_init(struct lab_port *port)
{
	strscpy(port->stored_firmware, LAB_FIRMWARE);
	port->stored_firmware_file =
		(struct debugfs_blob_wrapper){ port->stored_firmware, sizeof(port->stored_firmware) - 1 };
	debugfs_create_blob("stored_firmware", 0600, port->knobs, &port->stored_firmware_file);

	port->devlink = devlink_alloc(&function_ops, sizeof(port), &port->pdev->dev);
	if (!port->devlink)
		return -ENOMEM;
	*(struct lab_port **)devlink_priv(port->devlink) = port;
	devlink_register(port->devlink);
	return create_eth_device(port) ?: create_eth_port(port) ?: create_reporters(port);
}

static void destroy(struct devlink *devlink)
{
	if (!devlink)
		return;
	devlink_unregister(devlink);
	devlink_free(devlink);
}

void lab_devlink_remove(struct lab_port *port)
{
	for (int i = 0; i < LAB_REPORTERS; i++)
		if (port->reporters[i])
			devlink_health_reporter_destroy(port->reporters[i]);
	if (port->devlink_port.registered)
		devlink_port_unregister(&port->devlink_port);
	destroy(port->eth_devlink);
	if (port->eth_device) {
		auxiliary_device_delete(port->eth_device);
		auxiliary_device_uninit(port->eth_device);
	}
	destroy(port->devlink);
}
