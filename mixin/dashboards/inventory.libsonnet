function(config)
  local grafana = (import '../lib/grafana.libsonnet')(config);
  local promql = (import '../lib/promql.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  local port = ['instance', 'device'];
  local switch = ['switch', 'switch_port'];
  local tally(title, description, metric, labels, width=8) =
    grafana.table(title, description, 'count by (%s) (%s)' % [promql.list(labels), metric], labels, 'Ports', width=width);
  // Numbers are counted as a label, so that a rare value stands out as a row of its own.
  local tallyValues(title, description, metric, labels) =
    grafana.table(title, description, 'count_values by (%s) ("set_to", %s)' % [promql.list(labels), metric], labels + ['set_to'], 'Ports', width=8, ascending=true);
  grafana.dashboard('inventory', 'Inventory and configuration', 'What is installed, how it is set up, and where that differs from what it should be.', hosts='many', ports='many', panels=[
    grafana.table('Drift', 'Settings that differ from the desired state in the config file. Empty is good.', 'mlnx_drift == 1', port + ['setting'], width=8),
    grafana.table('Settings that cannot be read', 'Declared in the desired state, and neither in order nor wrong. Empty is good.', 'mlnx_drift_unknown == 1', port + ['setting'], width=8),
    grafana.table('Disagreement with the switch', 'Settings that the switch advertises otherwise over LLDP. Empty is good.', signals.withSwitch('mlnx_lldp_mismatch == 1'), port + switch + ['setting'], width=8),
    grafana.table('Missing ports', 'Ports that an entry of the desired state declares and the host lacks.', 'mlnx_desired_ports - mlnx_matched_ports', ['instance', 'entry'], 'Missing', width=8) { perHost:: true },
    grafana.table('Enforcement', '1 where the exporter is not restoring a section: it has backed off, or the restore is not allowed. Its log says which.', 'mlnx_enforcement_suspended', port + ['section'], 'Suspended', width=8),
    grafana.table('Jobs', 'Jobs of the write API and of enforcement since the exporter started.', 'mlnx_actions_total > 0', port + ['kind', 'outcome'], 'Jobs', width=8),
    grafana.table('Firmware waiting for a reset', 'Flash holds another version than the one that runs.', promql.format('mlnx_firmware_info and on (%(port)s) mlnx_firmware_update_pending == 1'), port + ['version', 'stored_version']),
    grafana.table('mlxconfig waiting for a reset', 'Parameters whose value changes at the next boot.', 'mlnx_mlxconfig_pending_changes > 0', port, 'Changes'),
    tally('Firmware', 'Running versions for each kind of board.', 'mlnx_firmware_info', ['psid', 'version']),
    tally('Cards and drivers', 'Models and the drivers that run them.', 'mlnx_device_info', ['model', 'link_layer', 'driver_version']),
    tally('Modules', 'Cables and transceivers by part.', 'mlnx_module_info', ['vendor', 'part_number', 'cable_type']),
    tally('Trust and DCBX', 'Which header picks the priority, and who owns the settings.', 'mlnx_qos_info', ['trust', 'dcbx']),
    tally('PFC on the ports', 'Ports that have PFC on each priority.', 'mlnx_pfc_enabled == 1', ['priority']),
    tally('PFC on the switches', 'Ports whose switch advertises PFC on each priority.', 'mlnx_lldp_pfc_enabled == 1', ['priority']),
    tallyValues('ECN', 'Whether ECN is on (1) for each priority. The rarest values come first.', 'mlnx_ecn_enabled', ['point', 'priority']),
    tallyValues('DCQCN', 'Parameters of congestion control. The rarest values come first.', 'mlnx_ecn_parameter', ['point', 'parameter']),
    tallyValues('mlxconfig', 'Current values in the card. The rarest come first.', 'mlnx_mlxconfig_value{state="current"}', ['parameter']),
    grafana.table('Ports', 'Every port, and the switch port that it is cabled to.', signals.withSwitch('mlnx_device_info'), port + switch + ['rdma_device', 'pci', 'model', 'serial', 'numa_node'], width=24),
    grafana.table('Collectors', 'Ports on which each collector fails now.', 'sum by (collector) (1 - mlnx_collector_success)', ['collector'], 'Failing'),
    grafana.table('Exporters', 'Hosts by version of the exporter.', 'count by (version) (mlnx_exporter_build_info)', ['version'], 'Hosts') { perHost:: true },
  ])
