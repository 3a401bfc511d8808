// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* dcbnl, with the refusals and the rounding of the in-tree driver. */
#include "lab.h"

#define KBIT_100M 100000ULL
#define KBIT_1G 1000000ULL

/*
 * Every write is a step, and takes the lowest bit off the two fault knobs. This returns true when a knob
 * settles the step's outcome, which is then in *err.
 */
static bool step_is_faulty(struct lab_port *port, int *err)
{
	bool refuse = port->refuse_steps & 1, ignore = port->ignore_steps & 1;

	port->calls.dcb_writes++;
	port->refuse_steps >>= 1;
	port->ignore_steps >>= 1;
	*err = refuse ? -EINVAL : 0;
	return refuse || ignore;
}

static int get_ets(struct net_device *netdev, struct ieee_ets *ets)
{
	struct lab_port *port = netdev_priv(netdev);

	*ets = port->ets;
	return 0;
}

static int set_ets(struct net_device *netdev, struct ieee_ets *ets)
{
	struct lab_port *port = netdev_priv(netdev);
	int shared = 0, sum = 0, err;

	if (step_is_faulty(port, &err))
		return err;
	for (int i = 0; i < LAB_PRIORITIES; i++)
		if (ets->prio_tc[i] >= port->ets.ets_cap)
			return -EINVAL;
	for (int tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++) {
		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_CB_SHAPER)
			return -EOPNOTSUPP;
		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS) {
			shared++;
			sum += ets->tc_tx_bw[tc];
		}
	}
	if (shared && sum != 100)
		return -EINVAL;

	memcpy(port->ets.prio_tc, ets->prio_tc, sizeof(ets->prio_tc));
	memcpy(port->ets.tc_tsa, ets->tc_tsa, sizeof(ets->tc_tsa));
	for (int tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++)
		port->ets.tc_tx_bw[tc] = ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS ? ets->tc_tx_bw[tc] : 0;
	return 0;
}

static int get_maxrate(struct net_device *netdev, struct ieee_maxrate *rates)
{
	struct lab_port *port = netdev_priv(netdev);

	*rates = port->maxrate;
	return 0;
}

/* The hardware holds a limit as eight bits, in one of two units. */
static int set_maxrate(struct net_device *netdev, struct ieee_maxrate *rates)
{
	struct lab_port *port = netdev_priv(netdev);
	struct ieee_maxrate held = {};
	int err;

	if (step_is_faulty(port, &err))
		return err;
	for (int tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++) {
		u64 rate = rates->tc_maxrate[tc];
		u64 unit = rate <= U8_MAX * KBIT_100M ? KBIT_100M : KBIT_1G;

		if (rate > U8_MAX * KBIT_1G)
			return -EINVAL;
		if (rate)
			held.tc_maxrate[tc] = max(rate / unit, 1ULL) * unit;
	}
	port->maxrate = held;
	return 0;
}

static int get_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	struct lab_port *port = netdev_priv(netdev);

	port->calls.dcb_reads++;
	pfc->pfc_cap = IEEE_8021QAZ_MAX_TCS;
	pfc->pfc_en = port->layout.pfc;
	pfc->delay = port->cable_length;
	return 0;
}

/* The buffers are checked last: when they fail, the new mask stays and the new cable length does not. */
static int set_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	struct lab_port *port = netdev_priv(netdev);
	bool mask_changed = pfc->pfc_en != port->layout.pfc;
	u16 old_length = port->cable_length;
	int err;

	if (step_is_faulty(port, &err))
		return err;
	if (mask_changed) {
		port->layout.pfc = pfc->pfc_en;
		if (port->pfc_clears_pause)
			port->layout.rx_pause = port->layout.tx_pause = false;
		lab_layout_changed(port);
		lab_bounce_link(port);
	}
	if (pfc->delay > 0 && pfc->delay < 1000)
		port->cable_length = pfc->delay;
	err = lab_buffers_follow_pfc(port, mask_changed);
	if (err)
		port->cable_length = old_length;
	return err;
}

static int get_buffer(struct net_device *netdev, struct dcbnl_buffer *buffers)
{
	struct lab_port *port = netdev_priv(netdev);

	*buffers = port->buffers.dcb;
	return 0;
}

static int set_buffer(struct net_device *netdev, struct dcbnl_buffer *buffers)
{
	struct lab_port *port = netdev_priv(netdev);
	int err;

	return step_is_faulty(port, &err) ? err : lab_buffers_set(port, buffers);
}

static bool is_dscp(const struct dcb_app *app)
{
	return app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < LAB_DSCPS;
}

/* The kernel's table holds the entries; a port trusts DSCP exactly while it has one. */
static int add_app(struct net_device *netdev, struct dcb_app *app)
{
	struct lab_port *port = netdev_priv(netdev);
	struct dcb_app replaced = *app;
	int err;

	if (step_is_faulty(port, &err))
		return err;
	if (!is_dscp(app))
		return -EINVAL;
	replaced.priority = port->dscp_priority[app->protocol];
	dcb_ieee_delapp(netdev, &replaced);
	port->dscp_priority[app->protocol] = app->priority;
	return dcb_ieee_setapp(netdev, app);
}

static int delete_app(struct net_device *netdev, struct dcb_app *app)
{
	struct lab_port *port = netdev_priv(netdev);
	int err;

	if (step_is_faulty(port, &err))
		return err;
	if (!is_dscp(app))
		return -EINVAL;
	err = dcb_ieee_delapp(netdev, app);
	if (!err)
		port->dscp_priority[app->protocol] = 0;
	return err;
}

static u8 get_dcbx(struct net_device *netdev)
{
	struct lab_port *port = netdev_priv(netdev);

	return port->dcbx;
}

/* The answer is 1 for a refusal. Mode 0 hands DCBX to the firmware. */
static u8 set_dcbx(struct net_device *netdev, u8 mode)
{
	struct lab_port *port = netdev_priv(netdev);
	int err;

	if (step_is_faulty(port, &err))
		return err != 0;
	if (mode & DCB_CAP_DCBX_LLD_MANAGED || (mode && !(mode & DCB_CAP_DCBX_HOST)))
		return 1;
	port->dcbx = mode ?: port->dcbx & ~DCB_CAP_DCBX_HOST;
	return 0;
}

static const struct dcbnl_rtnl_ops dcb_ops = {
	.ieee_getets = get_ets,
	.ieee_setets = set_ets,
	.ieee_getmaxrate = get_maxrate,
	.ieee_setmaxrate = set_maxrate,
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.ieee_setapp = add_app,
	.ieee_delapp = delete_app,
	.dcbnl_getbuffer = get_buffer,
	.dcbnl_setbuffer = set_buffer,
	.getdcbx = get_dcbx,
	.setdcbx = set_dcbx,
};

void lab_dcb_init(struct lab_port *port)
{
	port->netdev->dcbnl_ops = &dcb_ops;
	port->ets = (struct ieee_ets){
		.ets_cap = IEEE_8021QAZ_MAX_TCS,
		.tc_tsa = { [0 ... 7] = IEEE_8021QAZ_TSA_VENDOR },
		.prio_tc = { 1, 0, 2, 3, 4, 5, 6, 7 },
	};
	port->dcbx = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE;
	port->cable_length = 7;
	port->pfc_clears_pause = true;
	lab_buffers_init(port);

	debugfs_create_u64("refuse_steps", 0600, port->knobs, &port->refuse_steps);
	debugfs_create_u64("ignore_steps", 0600, port->knobs, &port->ignore_steps);
	debugfs_create_bool("pfc_clears_pause", 0600, port->knobs, &port->pfc_clears_pause);
}
