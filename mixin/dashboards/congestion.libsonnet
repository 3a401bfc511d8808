function(config)
  local grafana = (import '../lib/grafana.libsonnet')(config);
  local promql = (import '../lib/promql.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  local window = grafana.window;
  local rate = grafana.rate;
  local priority = '{{device}} priority {{priority}}';
  local lossless(expr) = promql.format('%(expr)s and on (%(port)s, priority) mlnx_pfc_enabled == 1', { expr: expr });
  local rdma(counter, legend='') = [signals.rdma(counter, window), '{{device}}' + legend];
  grafana.dashboard('congestion', 'Congestion', 'PFC, ECN, CNP and buffers of one host.', hosts='one', ports='many', panels=[
    grafana.graph('Pause sent', 'Share of time that the port asks its switch to stop: the host is slow to take packets.', 'percentunit', [
      [rate('mlnx_pause_duration_seconds_total{direction="tx"}'), priority],
    ]),
    grafana.graph('Pause received', 'Share of time that the switch stops the port: congestion or a storm elsewhere.', 'percentunit', [
      [rate('mlnx_pause_duration_seconds_total{direction="rx"}'), priority],
    ]),
    grafana.graph('Pause frames', 'Many frames with little time paused are short, harmless pauses. Frames at the MAC are counted whatever the PFC settings: those received beyond the priorities\' own point at a switch that pauses another priority.', 'pps', [
      [rate('mlnx_pause_frames_total'), priority + ' {{direction}}'],
      [rate('mlnx_pause_control_frames_total'), '{{device}} at the MAC {{direction}}'],
    ]),
    grafana.graph('Storm watchdog', 'error: the card paused for so long that it stopped pausing and may drop. warning: it came close.', 'ops', [
      [rate('mlnx_pause_storm_events_total'), '{{device}} {{level}}'],
    ]),
    grafana.graph('ECN marks received', 'RoCE packets that a congested switch marked on their way to this port.', 'pps', [rdma('np_ecn_marked_roce_packets')], width=8),
    grafana.graph('CNPs sent', 'This port, as a receiver, tells senders to slow down.', 'pps', [rdma('np_cnp_sent')], width=8),
    grafana.graph('CNPs received', 'This port, as a sender, is told to slow down. Ignored ones mean that DCQCN is off for the priority.', 'pps', [
      rdma('rp_cnp_handled', ' handled'),
      rdma('rp_cnp_ignored', ' ignored'),
    ], width=8),
    grafana.graph('Lossless traffic', 'Traffic on the priorities with PFC.', 'bps', [['8 * ' + signals.priorityBytes(1, window), '{{device}} {{direction}}']], width=8),
    grafana.graph('Lossy traffic', 'Traffic on the priorities without PFC. RoCE does not belong here.', 'bps', [['8 * ' + signals.priorityBytes(0, window), '{{device}} {{direction}}']], width=8),
    grafana.graph('Drops on lossless priorities', 'Should be zero.', 'pps', [[lossless(rate('mlnx_priority_discards_total')), priority + ' {{reason}}']], width=8),
    grafana.graph('Receive buffer nearly full', 'Times that the buffer of the port passed 85%.', 'ops', [[rate('mlnx_receive_buffer_high_events_total'), '{{device}}']], width=8),
    grafana.graph('Out of buffer', 'Packets dropped because the host had posted no receive buffer.', 'pps', [[signals.outOfBuffer(window), '{{device}}']], width=8),
    grafana.graph('InfiniBand transmit wait', 'Ticks a second in which the port had data and no credits.', 'short', [rdma('port_xmit_wait')], width=8),
    grafana.table('Lossless priorities', 'Priorities with PFC, their traffic class and buffer, and the switch port that must agree.', signals.withSwitch(lossless('mlnx_priority_info')), ['device', 'priority', 'tc', 'buffer', 'switch', 'switch_port']),
    grafana.table('Buffers', 'The receive buffers in use.', 'mlnx_buffer_size_bytes > 0', ['device', 'buffer'], 'Size', 'bytes'),
  ])
