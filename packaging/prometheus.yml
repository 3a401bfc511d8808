# A whole Prometheus configuration for the exporter. Use it as it is, or merge its sections into yours.

# Relative to this file, beside which they are installed. In a clone they are in mixin/.
rule_files:
  - rules.yml
  - alerts.yml

scrape_configs:
  # With "mlnx" in the job's name, a host that has never answered alerts too.
  - job_name: mlnx_exporter
    # The rules need a scrape at least once a minute.
    scrape_interval: 15s
    static_configs:
      - targets:
          - 127.0.0.1:10555
    relabel_configs:
      # Alerts then name the host, without the port.
      - source_labels: [__address__]
        regex: (.+):\d+
        target_label: instance

alerting:
  alertmanagers:
    - static_configs:
        - targets:
            - 127.0.0.1:9093
