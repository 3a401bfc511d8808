// The card and its slot. What all ports of a card share alerts once.
function(config)
  local alert = (import '../lib/alert.libsonnet')(config);
  local promql = (import '../lib/promql.libsonnet')(config);
  local signals = (import '../lib/signals.libsonnet')(config);
  local chip = { temperature: promql.perCard('mlnx_temperature_celsius{sensor="asic"}') };
  local hot = 'CARD is at {{ $value | humanize }} °C';
  local reporter = 'PORT has its {{ $labels.reporter }} health reporter in error';
  {
    name: 'mlnx-card',
    interval: config.intervals.normal,
    rules: [
      // Virtual functions come and go by design. A port whose device collector fails is still there.
      alert.new(
        'MlnxCardVanished', 'critical', 'host', |||
          max without (kind, link_layer, driver_version, rdma_device, bond, numa_node) (%(seen)s)
          and on (%(host)s) up == 1
          unless on (%(host)s, pci) (mlnx_device_info or mlnx_collector_success{collector="device"})
          %(notPlanned)s
        |||,
        'PORT is gone from {{ $labels.pci }}',
        'The exporter answers, but the card left the PCI bus or its driver.',
        { seen: signals.remembered('mlnx_device_info{kind="pf"}', 'port:mlnx_device_info:history', config.memory.card) },
      ),
      alert.new(
        'MlnxChipTemperature', 'critical', 'host', '%(temperature)s >= %(chipCriticalCelsius)s',
        hot,
        'The chip is a few degrees from shutting itself down. Check the fans and the airflow.',
        chip,
      ),
      alert.new(
        'MlnxChipTemperature', 'warning', 'host', '%(temperature)s >= %(chipWarningCelsius)s' + alert.unlessPaged('MlnxChipTemperature', '%(host)s, card'),
        hot,
        'The chip runs hot. Check the fans and the airflow.',
        chip,
      ),
      alert.new(
        'MlnxPCIeDegraded', 'warning', 'host', '%(ratio)s < 1',
        'CARD has {{ $value | humanizePercentage }} of the PCIe bandwidth that it supports',
        'The PCIe link is narrower or slower than the card: a wrong slot, a bad seat or riser, or a BIOS setting.',
        { ratio: promql.perCard(signals.pcieBandwidthRatio, 'min') },
      ),
      alert.new(
        'MlnxPCIeErrors', 'warning', 'host', '%(errors)s',
        'CARD had {{ $value | printf "%%.0f" }} {{ $labels.type }} PCIe errors in %s' % config.windows.events,
        'The link between the card and the CPU is unreliable.',
        {
          errors: promql.perCard(promql.format(|||
            increase(mlnx_pcie_errors_total{type!="correctable"}[%(eventsWindow)s]) > 0
            or increase(mlnx_pcie_errors_total{type="correctable"}[%(eventsWindow)s]) > %(pcieCorrectableErrorsPerHour)s * %(hours)s
          |||, { hours: promql.number(promql.seconds(config.windows.events) / 3600) })),
        },
      ),
      alert.new(
        'MlnxHealthReporterError', 'critical', 'host', 'mlnx_health_reporter_healthy{reporter="fw_fatal"} == 0\n%(notPlanned)s',
        reporter,
        'The firmware failed, and the driver has not recovered it.',
      ),
      alert.new(
        'MlnxHealthReporterError', 'warning', 'host', 'mlnx_health_reporter_healthy{reporter!="fw_fatal"} == 0\n%(notPlanned)s',
        reporter,
        'The firmware or a queue reported an error, and the driver has not recovered from it.',
      ),
    ],
  }
