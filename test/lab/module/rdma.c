// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* A RoCE device without verbs: its port, its GID table and its counters. Nothing here takes RTNL. */
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_verbs.h>

#include "lab.h"

#define GUID_BASE 0x02005e0300100000ULL
#define GID_SLOTS 255
#define MAD_PAYLOAD 40

struct lab_rdma {
	struct ib_device ib;
	struct lab_port *port;
};

static struct lab_port *port_of(struct ib_device *ib)
{
	return container_of(ib, struct lab_rdma, ib)->port;
}

/* The first NARROW_COUNTERS of mlx5's order are 32 bits wide. */
#define NARROW_COUNTERS 26
static const struct rdma_stat_desc hw_counters[] = {
	{ "rx_write_requests" }, { "rx_read_requests" }, { "rx_atomic_requests" }, { "rx_dct_connect" },
	{ "out_of_buffer" }, { "out_of_sequence" }, { "duplicate_request" }, { "rnr_nak_retry_err" },
	{ "packet_seq_err" }, { "implied_nak_seq_err" }, { "local_ack_timeout_err" },
	{ "resp_local_length_error" }, { "resp_cqe_error" }, { "req_cqe_error" }, { "req_remote_invalid_request" },
	{ "req_remote_access_errors" }, { "resp_remote_access_errors" }, { "resp_cqe_flush_error" },
	{ "req_cqe_flush_error" }, { "req_transport_retries_exceeded" }, { "req_rnr_retries_exceeded" },
	{ "roce_adp_retrans" }, { "roce_adp_retrans_to" }, { "roce_slow_restart" }, { "roce_slow_restart_cnps" },
	{ "roce_slow_restart_trans" },
	{ "rp_cnp_ignored" }, { "rp_cnp_handled" }, { "np_ecn_marked_roce_packets" }, { "np_cnp_sent" },
	{ "rx_icrc_encapsulated" },
	{ "cc_rx_ce_pkts", IB_STAT_FLAG_OPTIONAL }, { "cc_rx_cnp_pkts", IB_STAT_FLAG_OPTIONAL },
	{ "cc_tx_cnp_pkts", IB_STAT_FLAG_OPTIONAL },
};

static u64 wide(const struct lab_port *port, const char *name)
{
	return lab_value(port, name) + port->advance;
}

/* InfiniBand's error counters stop at their ceiling. They start below it. */
static u32 saturating(const struct lab_port *port, const char *name, int bits)
{
	u64 ceiling = BIT_ULL(bits) - 1;

	return min(lab_value(port, name) % ceiling + port->advance, ceiling);
}

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ib, u32 number)
{
	return rdma_alloc_hw_stats_struct(hw_counters, ARRAY_SIZE(hw_counters), RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int get_hw_stats(struct ib_device *ib, struct rdma_hw_stats *stats, u32 number, int index)
{
	for (int i = 0; i < ARRAY_SIZE(hw_counters); i++) {
		u64 value = wide(port_of(ib), hw_counters[i].name);

		stats->value[i] = i < NARROW_COUNTERS ? (u32)value : value;
	}
	return ARRAY_SIZE(hw_counters);
}

/* ib_core itself keeps track of which optional counters are on. */
static int modify_hw_stat(struct ib_device *ib, u32 number, unsigned int index, bool enable)
{
	return 0;
}

static void fill_traffic(const struct lab_port *port, struct ib_pma_portcounters_ext *out)
{
	out->port_xmit_data = cpu_to_be64(wide(port, "port_xmit_data"));
	out->port_rcv_data = cpu_to_be64(wide(port, "port_rcv_data"));
	out->port_xmit_packets = cpu_to_be64(wide(port, "port_xmit_packets"));
	out->port_rcv_packets = cpu_to_be64(wide(port, "port_rcv_packets"));
	out->port_unicast_xmit_packets = cpu_to_be64(wide(port, "unicast_xmit_packets"));
	out->port_unicast_rcv_packets = cpu_to_be64(wide(port, "unicast_rcv_packets"));
	out->port_multicast_xmit_packets = cpu_to_be64(wide(port, "multicast_xmit_packets"));
	out->port_multicast_rcv_packets = cpu_to_be64(wide(port, "multicast_rcv_packets"));
}

static void fill_errors(const struct lab_port *port, struct ib_pma_portcounters *out)
{
	out->symbol_error_counter = cpu_to_be16(saturating(port, "symbol_error", 16));
	out->link_error_recovery_counter = saturating(port, "link_error_recovery", 8);
	out->link_downed_counter = saturating(port, "link_downed", 8);
	out->port_rcv_errors = cpu_to_be16(saturating(port, "port_rcv_errors", 16));
	out->port_rcv_remphys_errors = cpu_to_be16(saturating(port, "port_rcv_remote_physical_errors", 16));
	out->port_rcv_switch_relay_errors = cpu_to_be16(saturating(port, "port_rcv_switch_relay_errors", 16));
	out->port_xmit_discards = cpu_to_be16(saturating(port, "port_xmit_discards", 16));
	out->port_xmit_constraint_errors = saturating(port, "port_xmit_constraint_errors", 8);
	out->port_rcv_constraint_errors = saturating(port, "port_rcv_constraint_errors", 8);
	out->link_overrun_errors = saturating(port, "local_link_integrity_errors", 4) << 4 |
				   saturating(port, "excessive_buffer_overrun_errors", 4);
	out->vl15_dropped = cpu_to_be16(saturating(port, "VL15_dropped", 16));
	out->port_xmit_wait = cpu_to_be32(saturating(port, "port_xmit_wait", 32));
}

/* ib_core fills counters/ by sending the driver performance-management datagrams. */
static int process_mad(struct ib_device *ib, int flags, u32 number, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	void *payload = out->data + MAD_PAYLOAD;

	if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
		((struct ib_class_port_info *)payload)->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH;
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT)
		fill_traffic(port_of(ib), payload);
	else
		fill_errors(port_of(ib), payload);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

/* Both functions of a card share the first one's GUID as their system image GUID. */
static int query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata)
{
	attr->sys_image_guid = cpu_to_be64(GUID_BASE + (port_of(ib)->index & ~1));
	attr->vendor_id = 0x02c9;
	attr->vendor_part_id = LAB_DEVICE_ID;
	attr->max_pkeys = 1;
	return 0;
}

static int query_port(struct ib_device *ib, u32 number, struct ib_port_attr *attr)
{
	struct net_device *netdev = port_of(ib)->netdev;
	bool up = netif_running(netdev) && netif_carrier_ok(netdev);

	attr->state = up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
	/* A port without a link claims 40 Gbit/s, as a real one does. */
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = up ? IB_SPEED_EDR : IB_SPEED_QDR;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = iboe_get_mtu(netdev->mtu);
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	attr->gid_tbl_len = GID_SLOTS;
	attr->pkey_tbl_len = 1;
	return 0;
}

static int get_port_immutable(struct ib_device *ib, u32 number, struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE | RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = GID_SLOTS;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_pkey(struct ib_device *ib, u32 number, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *ib, u32 number)
{
	return IB_LINK_LAYER_ETHERNET;
}

static void get_firmware(struct ib_device *ib, char *text)
{
	strscpy(text, LAB_FIRMWARE, IB_FW_VERSION_NAME_MAX);
}

static DEVICE_STRING_ATTR_RO(board_id, 0444, LAB_PSID);
static DEVICE_STRING_ATTR_RO(hca_type, 0444, "MT4125");
static DEVICE_STRING_ATTR_RO(hw_rev, 0444, "0");

static struct attribute *attributes[] = {
	&dev_attr_board_id.attr.attr, &dev_attr_hca_type.attr.attr, &dev_attr_hw_rev.attr.attr, NULL
};
static const struct attribute_group attribute_group = { .attrs = attributes };

static const struct ib_device_ops ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_MLX5,
	.device_group = &attribute_group,
	.alloc_hw_port_stats = alloc_hw_port_stats,
	.get_hw_stats = get_hw_stats,
	.modify_hw_stat = modify_hw_stat,
	.process_mad = process_mad,
	.query_device = query_device,
	.query_port = query_port,
	.query_pkey = query_pkey,
	.get_port_immutable = get_port_immutable,
	.get_link_layer = get_link_layer,
	.get_dev_fw_str = get_firmware,
};

static int add_device(struct lab_port *port, bool lag)
{
	struct lab_rdma *rdma = ib_alloc_device(lab_rdma, ib);
	char name[IB_DEVICE_NAME_MAX];
	int err;

	if (!rdma)
		return -ENOMEM;
	snprintf(name, sizeof(name), lag ? "mlx5_bond_%d" : "mlx5_%d", lag ? port->index / 2 : port->index);
	rdma->port = port;
	rdma->ib.node_type = RDMA_NODE_IB_CA;
	rdma->ib.node_guid = cpu_to_be64(GUID_BASE + port->index);
	rdma->ib.phys_port_cnt = 1;
	rdma->ib.num_comp_vectors = 1;
	rdma->ib.dev.parent = &port->pdev->dev;
	ib_set_device_ops(&rdma->ib, &ops);

	err = ib_device_set_netdev(&rdma->ib, port->netdev, 1) ?: ib_register_device(&rdma->ib, name, NULL);
	if (err)
		ib_dealloc_device(&rdma->ib);
	else
		port->rdma = rdma;
	return err;
}

void lab_rdma_remove(struct lab_port *port)
{
	if (!port->rdma)
		return;
	ib_unregister_device(&port->rdma->ib);
	ib_dealloc_device(&port->rdma->ib);
	port->rdma = NULL;
}

/* While a card's ports are bonded, one device under the first function replaces theirs. */
static int set_lag(void *data, u64 lag)
{
	struct lab_port *port = data, *peer;

	guard(mutex)(&lab_lock);
	peer = rcu_dereference_protected(port->peer, lockdep_is_held(&lab_lock));
	if (!peer)
		return -ENODEV;
	lab_rdma_remove(port);
	lab_rdma_remove(peer);
	return add_device(port, lag) ?: lag ? 0 : add_device(peer, false);
}
DEFINE_DEBUGFS_ATTRIBUTE(lag_fops, NULL, set_lag, "%llu\n");

int lab_rdma_init(struct lab_port *port)
{
	if (port->index % 2 == 0)
		debugfs_create_file_unsafe("lag", 0200, port->knobs, port, &lag_fops);
	return add_device(port, false);
}
