// Loss and congestion.
function(config)
  local alert = (import '../lib/alert.libsonnet')(config);
  local promql = (import '../lib/promql.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  local window = config.windows.rate;
  {
    name: 'mlnx-traffic',
    interval: config.intervals.normal,
    rules: [
      alert.new(
        'MlnxLosslessDrops', 'warning', alert.when('reason', 'port_buffer', 'fabric', 'host'), |||
          rate(mlnx_priority_discards_total[%(rateWindow)s]) > 0
          and on (%(port)s, priority) mlnx_pfc_enabled == 1
          %(notPlanned)s
        |||,
        'PORT drops {{ $value | humanize }} packets/s on lossless priority {{ $labels.priority }} ({{ $labels.reason }})',
        'A priority with PFC should pause and never drop. Either the switch does not stop in time, or the host has no room.',
      ),
      // RDMA between two queue pairs of one port never reaches the wire, so the lossy priorities must carry the
      // excess too. A bond may count its RDMA on one member, so the excess must also hold for the whole bond.
      alert.new(
        'MlnxRoCEOnLossyPriority', 'warning', alert.when('direction', 'tx', 'host', 'fabric'), |||
          %(excess)s > %(lossyRoceBytesPerSecond)s
          and %(lossy)s > %(lossyRoceBytesPerSecond)s
          unless on (%(port)s, direction) (
            %(bonded)s
            and on (%(host)s, bond, direction) sum by (%(host)s, bond, direction) (%(bonded)s) <= %(lossyRoceBytesPerSecond)s
          )
        |||,
        'PORT %s {{ $value | humanize }}B/s of RoCE outside its lossless priorities' % alert.when('direction', 'tx', 'sends', 'receives'),
        'The port has PFC, but RoCE traffic is marked for a priority without it and is dropped under load.',
        {
          excess: 'port:mlnx_rdma_beyond_lossless_bytes:rate',
          lossy: signals.priorityBytes(0, window),
          bonded: promql.withLabels(self.excess, ['bond'], 'mlnx_device_info{bond!=""}'),
        },
      ),
      alert.new(
        'MlnxOutOfBuffer', 'warning', 'host', '%(drops)s > %(outOfBufferPerSecond)s',
        'PORT drops {{ $value | humanize }} packets/s for lack of a receive buffer',
        'The kernel or an RDMA application does not post receive buffers as fast as packets arrive.',
        { drops: signals.outOfBuffer(window) },
      ),
      alert.new(
        'MlnxRetransmits', 'warning', 'fabric', '%(retransmits)s > %(retransmitsPerSecond)s',
        'PORT retransmits RDMA packets {{ $value | humanize }} times a second',
        'Packets from this port are lost or reordered on the way to their receiver.',
        { retransmits: signals.retransmits(window) },
      ),
      alert.new(
        'MlnxAckTimeouts', 'warning', 'fabric', '%(timeouts)s > %(ackTimeoutsPerSecond)s',
        'PORT has {{ $value | humanize }} RDMA acknowledgement timeouts a second',
        'Requests from this port get no answer. A queue pair that runs out of retries fails its job.',
        { timeouts: signals.rdma('local_ack_timeout_err', window) },
      ),
      alert.new(
        'MlnxCNPSurge', 'warning', 'fabric', '(%(cnps)s) > %(cnpsPerSecond)s',
        'PORT %s {{ $value | humanize }} congestion notifications a second' % alert.when('direction', 'tx', 'sends', 'receives'),
        'A switch queue is congested. Ports that send notifications are behind it; ports that receive them are slowed down.',
        { cnps: promql.union('direction', { tx: signals.rdma('np_cnp_sent', window), rx: signals.rdma('rp_cnp_handled', window) }) },
      ),
      alert.new(
        'MlnxInfiniBandTransmitWait', 'warning', 'fabric', |||
          %(ticks)s > %(transmitWaitTicksPerSecond)s
          %(onInfiniBand)s
        |||,
        'PORT waits to transmit for {{ $value | humanize }} ticks a second',
        'The port has data to send and no credits from its switch.',
        { ticks: signals.rdma('port_xmit_wait', window) },
      ),
    ],
  }
