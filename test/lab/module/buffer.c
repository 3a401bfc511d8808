// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* The port's receive buffers: cells, headroom, and which of them are lossless. */
#include "lab.h"

#define CELL 144

static u8 lossless_buffers(const u8 *priority_buffer, u8 pausing)
{
	u8 lossless = 0;

	for (int priority = 0; priority < LAB_PRIORITIES; priority++)
		if (pausing & BIT(priority))
			lossless |= BIT(priority_buffer[priority]);
	return lossless;
}

/* Global pause covers every priority. */
static u8 pausing_priorities(const struct lab_port *port)
{
	return port->layout.rx_pause || port->layout.tx_pause ? 0xff : port->layout.pfc;
}

/* A lossless buffer must hold what is still on the wire when a pause is sent, and then a whole frame. */
static int check_headroom(const struct lab_port *port, const struct lab_buffers *buffers)
{
	u32 gbps = netif_carrier_ok(port->netdev) ? LAB_SPEED / 1000 : 40;
	u32 headroom = (301 + 216 * port->cable_length / 100) * gbps + 272 * port->netdev->mtu / 100;

	for (int i = 0; i < DCBX_MAX_BUFFERS; i++)
		if (buffers->lossless & BIT(i) && buffers->dcb.buffer_size[i] < headroom + LAB_MAX_MTU + CELL)
			return -ENOMEM;
	return 0;
}

static int resize(const struct lab_port *port, struct lab_buffers *next, const u32 *sizes)
{
	u64 sum = 0;
	int err;

	for (int i = 0; i < DCBX_MAX_BUFFERS; i++) {
		if (next->lossless & BIT(i) && !sizes[i])
			return -EINVAL;
		next->dcb.buffer_size[i] = sizes[i];
		sum += sizes[i];
	}
	if (sum > next->dcb.total_size)
		return -EINVAL;
	err = check_headroom(port, next);
	for (int i = 0; i < DCBX_MAX_BUFFERS; i++)
		next->dcb.buffer_size[i] = rounddown(sizes[i], CELL);
	return err;
}

/* As in the real driver, a new map is checked against the old sizes, even when new sizes come with it. */
int lab_buffers_set(struct lab_port *port, const struct dcbnl_buffer *want)
{
	struct lab_buffers next = port->buffers;
	bool remapped = memcmp(want->prio2buffer, next.dcb.prio2buffer, sizeof(want->prio2buffer));
	bool resized = memcmp(want->buffer_size, next.dcb.buffer_size, sizeof(want->buffer_size));
	int err = 0;

	if (!remapped && !resized)
		return 0;
	if (remapped || !next.manual)
		next.lossless = lossless_buffers(want->prio2buffer, pausing_priorities(port));
	if (remapped) {
		memcpy(next.dcb.prio2buffer, want->prio2buffer, sizeof(want->prio2buffer));
		if (next.lossless != port->buffers.lossless)
			err = check_headroom(port, &next);
	}
	if (!err && resized)
		err = resize(port, &next, want->buffer_size);
	if (err)
		return err;
	next.manual = true;
	port->buffers = next;
	return 0;
}

int lab_buffers_follow_pfc(struct lab_port *port, bool mask_changed)
{
	struct lab_buffers next = port->buffers;
	int err;

	if (mask_changed)
		next.lossless = lossless_buffers(next.dcb.prio2buffer, port->layout.pfc);
	err = next.manual ? check_headroom(port, &next) : 0;
	if (!err)
		port->buffers = next;
	return err;
}

void lab_buffers_init(struct lab_port *port)
{
	port->buffers = (struct lab_buffers){
		.dcb = { .buffer_size = { 1488 * CELL, 1488 * CELL }, .total_size = 7056 * CELL },
		.lossless = BIT(0),
	};
}
