// The state of links. A job of the write API that disrupts a port holds all of these back for a while.
function(config)
  local alert = (import '../lib/alert.libsonnet')(config);
  local promql = (import '../lib/promql.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  local values = {
    notActive: 'mlnx_rdma_port_info{state=~"INIT|ARMED"}',
    // A port that was never cabled has not been seen up. The other two causes have alerts of their own.
    down: promql.format(|||
      mlnx_link_up == 0
      and on (%(port)s) port:mlnx_link_up:seen
      unless on (%(port)s) (mlnx_link_admin_up == 0 or %(notActive)s)
    |||, { notActive: $.notActive }),
    inLiveBond: promql.format(|||
      (
        mlnx_device_info{bond!=""}
        and on (%(host)s, bond) (mlnx_device_info and on (%(port)s) mlnx_link_up == 1)
      )
    |||),
  };
  {
    name: 'mlnx-link',
    interval: config.intervals.normal,
    rules: [
      alert.new(
        'MlnxLinkDown', 'critical', 'cable', '%(down)s\nunless on (%(port)s) %(inLiveBond)s\n%(notPlanned)s',
        'PORT is down',
        'The port had a link and lost it.',
        values,
      ),
      alert.new(
        'MlnxLinkDown', 'warning', 'cable', '(%(down)s)\nand on (%(port)s) %(inLiveBond)s\n%(notPlanned)s',
        'PORT is down, and its bond runs on the other links',
        'One leg of a bond had a link and lost it.',
        values,
      ),
      alert.new(
        'MlnxLinkDisabled', 'warning', 'host', 'mlnx_link_admin_up == 0\nand on (%(port)s) port:mlnx_link_up:seen\n%(notPlanned)s',
        'PORT had a link and is now switched off',
        'Somebody set the interface down, or nothing set it up after a boot.',
      ),
      // Each value that the disruption timestamp took within the window is one planned bounce. A virtual function has
      // no counter of drops, so the drops that the scrapes saw stand in for it.
      alert.new(
        'MlnxLinkFlapping', 'critical', 'cable', |||
          sum without (term) (
          %(terms)s
          ) >= %(linkFlaps)s
          %(notPlanned)s
        |||,
        'PORT went down {{ $value | printf "%%.0f" }} times in %s' % config.windows.flaps,
        'The link keeps dropping and coming back, and each drop can fail a job.',
        {
          local window = config.windows.flaps,
          local planned = 'mlnx_action_last_disruption_timestamp_seconds[%s]' % window,
          terms: promql.union('term', {
            drops: '%s or %s' % [signals.linkDowns(window), promql.lasting('sum', 'resets(mlnx_link_up[%s])' % window)],
            firstPlanned: '-(%s > bool time() - %d)' % [promql.lasting('min', 'min_over_time(%s)' % planned), promql.seconds(window)],
            laterPlanned: '-' + promql.lasting('sum', 'changes(%s)' % planned),
          }),
        },
      ),
      alert.new(
        'MlnxLinkSlow', 'warning', 'cable', '8 * (%(speed)s < %(best)s)\n%(notPlanned)s',
        'PORT runs at {{ $value | humanize }}bit/s, slower than it did',
        'The link came back at a lower speed or on fewer lanes.',
        {
          speed: promql.lasting('max', 'mlnx_link_speed_bytes'),
          best: signals.remembered('mlnx_link_speed_bytes', 'port:mlnx_link_speed_bytes:history', config.memory.link),
        },
      ),
      alert.new(
        'MlnxInfiniBandPortNotActive', 'critical', 'fabric', 'max without (guid, lid) (%(notActive)s)\n%(notPlanned)s',
        'PORT is stuck in {{ $labels.state }}',
        'The cable works, but no subnet manager has brought the port into the fabric.',
        values,
      ),
    ],
  }
