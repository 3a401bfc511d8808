function(config)
  local grafana = (import '../lib/grafana.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  local window = grafana.window;
  local rate = grafana.rate;
  local lane = '{{device}} lane {{lane}}';
  local limit(metric, bound) = ['%s(%s{bound="%s", level="alarm"})' % [if bound == 'low' then 'max' else 'min', metric, bound], bound + ' alarm limit'];
  local light(direction) = [['mlnx_module_%s_power_dbm' % direction, lane], limit('mlnx_module_%s_power_limit_dbm' % direction, 'low')];
  grafana.dashboard('physical', 'Physical layer', 'Bit errors, light and heat of one host.', hosts='one', ports='many', panels=[
    grafana.table('Links', 'The state of each link as the firmware tools give it, and the switch port at the far end.', signals.withSwitch('mlnx_phy_info'), ['device', 'switch', 'switch_port', 'state', 'speed', 'fec', 'recommendation']),
    grafana.table('Modules', 'What is plugged into each port.', 'mlnx_module_info', ['device', 'identifier', 'cable_type', 'vendor', 'part_number', 'serial']),
    grafana.graph('Bit error ratio before FEC', 'From error counters, so a spike shows at once. PAM4 links always have some.', 'sci', [[signals.bitErrorRatio('raw', window) + ' > 0', '{{device}}']], logarithmic=true),
    grafana.graph('Bit error ratio after FEC', 'Errors that cost packets. Should be zero.', 'sci', [[signals.bitErrorRatio('effective', window), '{{device}}']]),
    grafana.graph('Raw errors by lane', 'One lane far above the others points at one fibre or one laser.', 'ops', [
      ['%s or %s' % [rate('mlnx_phy_raw_errors_total'), rate('mlnx_fec_lane_errors_total')], lane],
    ]),
    grafana.graph('FEC histogram', 'Codewords a second, by the symbols that FEC had to correct. RS(544,514) corrects 15, RS(528,514) 7.', 'ops', [
      [rate('mlnx_phy_fec_codewords_total{errors!="0"}') + ' > 0', '{{device}} {{errors}} symbols'],
    ], logarithmic=true),
    grafana.graph('Received light', 'A slow fall is an ageing laser at the far end, or dirt. No light reads -40 dBm.', 'dBm', light('rx'), width=8),
    grafana.graph('Sent light', 'A fall points at the laser of this module.', 'dBm', light('tx'), width=8),
    grafana.graph('Laser bias', 'An ageing laser needs more current for the same light.', 'amp', [['mlnx_module_bias_amperes', lane]], width=8),
    grafana.graph('Module temperature', 'Against the tightest limit of the chosen modules.', 'celsius', [
      ['mlnx_module_temperature_celsius', '{{device}}'],
      limit('mlnx_module_temperature_limit_celsius', 'high'),
    ], width=8),
    grafana.graph('Module voltage', 'The supply of each module.', 'volt', [['mlnx_module_voltage_volts', '{{device}}']], width=8),
    grafana.graph('Chip temperature', 'Ports of one card share a chip.', 'celsius', [['mlnx_temperature_celsius{sensor="asic"}', '{{device}}']], width=8),
    grafana.graph('Link drops', 'Times that the link went down, short drops between two scrapes included.', 'none', [[signals.linkDowns(window), '{{device}}']], width=8),
    grafana.graph('Link speed', 'A gap is a link that is down.', 'bps', [['8 * mlnx_link_speed_bytes', '{{device}}']], width=8),
    grafana.graph('InfiniBand symbol errors', 'Errors that correction did not repair.', 'ops', [[signals.rdma('symbol_error', window), '{{device}}']], width=8),
  ])
