// Bit errors and modules.
function(config)
  local alert = (import '../lib/alert.libsonnet')(config);
  local promql = (import '../lib/promql.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  local values = {
    raw: 'port:mlnx_bit_errors:ratio_rate{stage="raw"}',
    effective: 'port:mlnx_bit_errors:ratio_rate{stage="effective"}',
    high: promql.format(
      '(%(effective)s > %(effectiveBitErrorRatio)s or ignoring (stage) %(raw)s > %(rawBitErrorRatioCritical)s)',
      { raw: $.raw, effective: $.effective },
    ),
    settled: 'unless on (%s) port:mlnx_link_retrained:recent' % promql.port,
  };
  local bitErrors = 'PORT has a bit error ratio of {{ $value | printf "%%.1e" }} %s FEC' % alert.when('stage', 'raw', 'before', 'after');

  // The worst lane's reading, where it is beyond the module's tightest limit of those levels.
  local outside(reading, limit, levels) = promql.format(|||
    max without (lane) (%(reading)s) > min without (bound, level) (%(limit)s{bound="high", level=~"%(levels)s"})
    or min without (lane) (%(reading)s) < max without (bound, level) (%(limit)s{bound="low", level=~"%(levels)s"})
  |||, { reading: reading, limit: limit, levels: levels });
  local temperature = {
    [level]: outside('mlnx_module_temperature_celsius', 'mlnx_module_temperature_limit_celsius', level)
    for level in ['warning', 'alarm']
  };
  local power = promql.union('direction', {
    [direction]: outside(signals.litLanes(direction), 'mlnx_module_%s_power_limit_dbm' % direction, 'warning|alarm')
    for direction in ['rx', 'tx']
  });
  {
    name: 'mlnx-physical',
    interval: config.intervals.normal,
    rules: [
      alert.new(
        'MlnxHighBitErrorRate', 'critical', 'cable', '%(high)s\n%(settled)s\n%(notPlanned)s',
        bitErrors,
        'The link corrupts packets, or is about to: a dirty or damaged cable, or a failing module at either end.',
        values,
      ),
      // Each stage waits on its own, or an error that gets through now and then would begin the other's wait again.
      alert.new(
        'MlnxElevatedBitErrorRate', 'warning', 'cable', |||
          (%(effective)s > 0 or %(raw)s > %(rawBitErrorRatioWarning)s)
          unless on (%(port)s) %(high)s
          %(settled)s
          %(notPlanned)s
        |||,
        bitErrors,
        'The link works, with less margin than a good one has.',
        values,
      ),
      alert.new(
        'MlnxFECNearLimit', 'warning', 'cable', 'increase(mlnx_phy_fec_near_limit_codewords_total[%(rateWindow)s]) > 0\n%(settled)s\n%(notPlanned)s',
        'PORT had {{ $value | humanize }} codewords in %s that FEC could only just correct' % config.windows.rate,
        'Errors come in bursts close to what the code can correct. Packet loss is the next step.',
        values,
      ),
      alert.new(
        'MlnxInfiniBandSymbolErrors', 'warning', 'cable', |||
          3600 * %(errors)s > %(symbolErrorsPerHour)s
          %(onInfiniBand)s
          %(notPlanned)s
        |||,
        'PORT has {{ $value | printf "%.0f" }} symbol errors an hour',
        'The link corrupts data that error correction does not repair.',
        { errors: signals.rdma('symbol_error', config.windows.events) },
      ),
      alert.new(
        'MlnxInfiniBandCounterSaturated', 'info', 'host', |||
          mlnx_rdma_saturated{counter=~"symbol_error|link_downed|port_xmit_wait"} == 1
          %(onInfiniBand)s
        |||,
        'PORT has its {{ $labels.counter }} counter stuck at the ceiling',
        'The counter cannot rise any more, so the alert that reads it is blind until it is cleared.',
      ),
      alert.new(
        'MlnxModuleTemperature', 'critical', 'host', '%(alarm)s',
        'PORT has a module at {{ $value | humanize }} °C, beyond its alarm limit',
        'The module is outside the temperatures that its maker allows. Check the airflow.',
        temperature,
      ),
      alert.new(
        'MlnxModuleTemperature', 'warning', 'host', '(%(warning)s)' + alert.unlessPaged('MlnxModuleTemperature', '%(port)s'),
        'PORT has a module at {{ $value | humanize }} °C, beyond its warning limit',
        'The module is near the end of the temperatures that its maker allows. Check the airflow.',
        temperature,
      ),
      alert.new(
        'MlnxModulePower', 'warning', 'cable', '(%(power)s)\n%(withLink)s',
        "PORT %s {{ $value | printf \"%%.1f\" }} dBm on a lane, beyond its module's limit" % alert.when('direction', 'tx', 'sends', 'receives'),
        'Sent light points at this module. Received light points at the fibre or at the module at the far end.',
        { power: power },
      ),
      alert.new(
        'MlnxLightFading', 'warning', 'cable', |||
          max without (lane) (%(best)s - %(light)s) >= %(lightLossDecibels)s
          %(withLink)s
        |||,
        'PORT receives {{ $value | printf "%%.1f" }} dB less light than at its best in %s, on module {{ $labels.serial }}' % config.memory.light,
        'The laser at the far end is ageing, or the fibre is dirty or bent.',
        {
          best: promql.lasting('max', 'max_over_time(lane:mlnx_module_rx_power_dbm:history[%s])' % config.memory.light),
          light: promql.lasting('max', signals.receivedLightByModule),
        },
      ),
    ],
  }
