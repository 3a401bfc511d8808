// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* The temperature sensors: the ASIC, then the module. */
#include <linux/hwmon.h>

#include "lab.h"

static const struct {
	const char *label;
	long below_asic, critical;
} sensors[] = {
	{ "asic", 0, 105000 },
	{ "Module0", 14000, 75000 },
};

static umode_t is_visible(const void *data, enum hwmon_sensor_types type, u32 attribute, int channel)
{
	return 0444;
}

static int read_value(struct device *dev, enum hwmon_sensor_types type, u32 attribute, int channel, long *value)
{
	struct lab_port *port = dev_get_drvdata(dev);
	long now = port->temperature - sensors[channel].below_asic;

	if (attribute == hwmon_temp_crit)
		*value = sensors[channel].critical;
	else
		*value = attribute == hwmon_temp_highest ? now + 6000 : now;
	return 0;
}

static int read_label(struct device *dev, enum hwmon_sensor_types type, u32 attribute, int channel,
		      const char **label)
{
	*label = sensors[channel].label;
	return 0;
}

#define FILES (HWMON_T_INPUT | HWMON_T_HIGHEST | HWMON_T_CRIT | HWMON_T_LABEL)

static const struct hwmon_ops ops = { .is_visible = is_visible, .read = read_value, .read_string = read_label };
static const struct hwmon_channel_info *const channels[] = { HWMON_CHANNEL_INFO(temp, FILES, FILES), NULL };
static const struct hwmon_chip_info chip = { .ops = &ops, .info = channels };

int lab_hwmon_init(struct lab_port *port)
{
	struct device *hwmon;

	port->temperature = 52000 + port->index / 2 * 1000;
	debugfs_create_u32("temperature", 0600, port->knobs, &port->temperature);

	hwmon = hwmon_device_register_with_info(&port->pdev->dev, "mlx5", port, &chip, NULL);
	if (IS_ERR(hwmon))
		return PTR_ERR(hwmon);
	port->hwmon = hwmon;
	return 0;
}
