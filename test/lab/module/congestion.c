// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* DCQCN parameters, where the in-tree driver has them: debugfs, mlx5/ADDRESS/cc_params. */
#include "lab.h"

static const struct {
	const char *name;
	u32 initial;
	int bits;
} params[LAB_CC_PARAMS] = {
	{ "np_cnp_prio_mode", 0, 1 },
	{ "np_cnp_prio", 6, 3 },
	{ "np_cnp_dscp", 48, 6 },
	{ "np_min_time_between_cnps", 4, 32 },
	{ "rp_clamp_tgt_rate", 0, 1 },
	{ "rp_clamp_tgt_rate_ati", 1, 1 },
	{ "rp_time_reset", 300, 32 },
	{ "rp_byte_reset", 32767, 32 },
	{ "rp_threshold", 1, 32 },
	{ "rp_ai_rate", 5, 32 },
	{ "rp_max_rate", 0, 32 },
	{ "rp_hai_rate", 50, 32 },
	{ "rp_min_dec_fac", 50, 32 },
	{ "rp_min_rate", 1, 32 },
	{ "rp_rate_to_set_on_first_cnp", 0, 32 },
	{ "rp_dce_tcp_g", 1019, 32 },
	{ "rp_dce_tcp_rtt", 1, 32 },
	{ "rp_rate_reduce_monitor_period", 4, 32 },
	{ "rp_initial_alpha_value", 1023, 32 },
	{ "rp_gd", 11, 32 },
	{ "rtt_resp_dscp_valid", 0, 1 },
	{ "rtt_resp_dscp", 0, 6 },
};

enum { CNP_PRIO_MODE, CNP_PRIO };

static ssize_t read_param(struct file *file, char __user *to, size_t size, loff_t *at)
{
	struct lab_cc_param *param = file->private_data;
	char text[12];

	return simple_read_from_buffer(to, size, at, text, scnprintf(text, sizeof(text), "%u\n", param->value));
}

/* Nothing is checked against a range: a value is cut to its field. A leading 0 makes it octal. */
static ssize_t write_param(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	struct lab_cc_param *param = file->private_data, *all = param->port->cc;
	u32 value;

	if (size > 11 || kstrtou32_from_user(from, size, 0, &value))
		return -EINVAL;
	/* These two travel in one firmware field, so writing one clears the other. */
	if (param == &all[CNP_PRIO_MODE] || param == &all[CNP_PRIO])
		all[CNP_PRIO_MODE].value = all[CNP_PRIO].value = 0;
	param->value = value & GENMASK(params[param - all].bits - 1, 0);
	return size;
}

static const struct file_operations param_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = read_param,
	.write = write_param,
};

void lab_congestion_init(struct lab_port *port)
{
	struct dentry *dir;

	port->cc_dir = debugfs_create_dir(pci_name(port->pdev), lab_mlx5_debugfs);
	dir = debugfs_create_dir("cc_params", port->cc_dir);
	for (int i = 0; i < LAB_CC_PARAMS; i++) {
		port->cc[i] = (struct lab_cc_param){ port, params[i].initial };
		debugfs_create_file(params[i].name, 0600, dir, &port->cc[i], &param_fops);
	}
}
