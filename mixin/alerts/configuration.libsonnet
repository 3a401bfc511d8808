// Settings: against the next boot, the peers, the config file and the switch.
function(config)
  local alert = (import '../lib/alert.libsonnet')(config);
  local promql = (import '../lib/promql.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  // One missed scrape would otherwise start a wait of a day again.
  local pending(metric) =
    local last(name) = 'last_over_time(%s[%s])' % [name, config.memory.reading];
    { pending: promql.perCard(last(metric), info=last('mlnx_device_info')) };

  // The ports that hold a minority's value, with the number of such items. Items that have no minority are dropped
  // first: they are nearly all, and joining them would be most of the group's time.
  local outliers(each) =
    local minority = 'peers:mlnx_setting:minority{setting="%s"}' % each.setting;
    local disputed = '%s and on (%s) %s' % [each.metric, promql.list(each.item), minority];
    'count without (%s) (\n%s\nand on (%s) %s\n)' % [
      promql.list(each.item + ['number']),
      signals.withPeers(each.wrap % disputed),
      promql.list(signals.peers + each.item + [each.value]),
      minority,
    ];
  {
    name: 'mlnx-configuration',
    interval: config.intervals.configuration,
    rules: [
      alert.new(
        'MlnxFirmwareUpdatePending', 'warning', 'host', '%(pending)s == 1',
        'CARD has had new firmware waiting in flash for over ' + config.pendingFor.MlnxFirmwareUpdatePending,
        'The next reset or reboot, planned or not, changes the firmware.',
        pending('mlnx_firmware_update_pending'),
      ),
      alert.new(
        'MlnxConfigurationPending', 'warning', 'host', '%(pending)s > 0',
        'CARD has had {{ $value }} mlxconfig change{{ if gt $value 1.0 }}s{{ end }} waiting for over ' + config.pendingFor.MlnxConfigurationPending,
        'The next reset or reboot, planned or not, changes how the card is set up.',
        pending('mlnx_mlxconfig_pending_changes'),
      ),
      alert.new(
        'MlnxConfigOutlier', 'warning', 'host', '%(outliers)s',
        'PORT differs from most of its peers in {{ $labels.setting }}: '
        + '{{ with or $labels.version $labels.trust }}{{ . }}{{ else }}{{ $value }} value{{ if gt $value 1.0 }}s{{ end }}{{ end }}',
        'The port missed a rollout, lost its settings at a boot, or was changed by hand.',
        { outliers: promql.union('setting', { [each.setting]: outliers(each) for each in signals.settings }) },
      ),
      // An override is drift that somebody asked for, and it expires.
      alert.new(
        'MlnxDrift', 'warning', 'host', |||
          label_replace(mlnx_drift == 1, "section", "$1", "setting", "([^.]+).*")
          unless on (%(port)s, section) mlnx_enforcement_override_expiry_timestamp_seconds > time()
          %(notPlanned)s
        |||,
        'PORT differs from its desired {{ $labels.setting }}',
        'The port is not as the config file of the exporter declares it.',
      ),
      alert.new(
        'MlnxDriftUnknown', 'warning', 'host', 'mlnx_drift_unknown == 1',
        'PORT has a desired {{ $labels.setting }} that cannot be read',
        'The port lacks the setting, or the exporter lacks a privilege or a tool. Drift in it goes unseen.',
      ),
      alert.new(
        'MlnxPortsMissing', 'warning', 'host', |||
          mlnx_desired_ports - mlnx_matched_ports > 0
          unless on (%(host)s) port:mlnx_planned_disruption:active
        |||,
        'HOST lacks {{ $value }} of the ports that desired entry {{ $labels.entry }} declares',
        'A card is missing, has no driver, or its ports have other names than the entry matches.',
      ),
      alert.new(
        'MlnxEnforcementSuspended', 'warning', 'host', 'mlnx_enforcement_suspended == 1',
        'PORT no longer has its {{ $labels.section }} settings restored',
        'Something keeps changing the settings back, or restores fail, or a restore is not allowed: the entry lacks allow_disruption, '
        + "the card carries the default route, the storage path cannot be written, or another port's link did not come back. "
        + "The exporter's log says which.",
      ),
      alert.new(
        'MlnxSwitchMismatch', 'warning', 'fabric', '%(mismatch)s',
        'PORT disagrees about {{ $labels.setting }} with {{ with $labels.switch }}{{ . }} {{ $labels.switch_port }}{{ else }}its switch{{ end }}',
        'The switch advertises other settings over LLDP than the port has. Traffic is lossless only where both agree.',
        { mismatch: signals.withSwitch('mlnx_lldp_mismatch == 1', 'mlnx_lldp_mismatch') },
      ),
    ],
  }
