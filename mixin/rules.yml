# Rendered from mixin.libsonnet by `go run ./mixin/render`. Do not edit.
groups:
  - interval: 1h
    name: mlnx-history.rules
    rules:
      - expr: max_over_time(mlnx_link_up[1h])
        record: port:mlnx_link_up:history
      - expr: max_over_time(mlnx_link_speed_bytes[1h])
        record: port:mlnx_link_speed_bytes:history
      - expr: max_over_time(mlnx_device_info{kind="pf"}[1h])
        record: port:mlnx_device_info:history
      - expr: |-
          ((mlnx_module_rx_power_dbm > -40))
          * on (job, instance, pci, device) group_left (serial) topk by (job, instance, pci, device) (1, mlnx_module_info)
        record: lane:mlnx_module_rx_power_dbm:history
      - expr: max_over_time(mlnx_exporter_build_info[1h])
        record: instance:mlnx_exporter_build_info:history
  - interval: 1m
    name: mlnx-port.rules
    rules:
      - expr: |-
          group without (kind) (
            time() - max_over_time(mlnx_action_last_disruption_timestamp_seconds[10m]) < 600
            or (mlnx_action_in_progress{kind=~"link|reset"} == 1 unless mlnx_action_in_progress{kind=~"link|reset"} offset 10m == 1)
          )
        record: port:mlnx_planned_disruption:active
      - expr: |-
          max without (origin, pod, controller_revision_hash, pod_template_generation) (
          label_replace(max_over_time(port:mlnx_link_up:history[7d]), "origin", "past", "", "")
          or label_replace(max_over_time(mlnx_link_up[1h]), "origin", "recent", "", "")
          ) == 1
        record: port:mlnx_link_up:seen
      - expr: |-
          sum without (pod, controller_revision_hash, pod_template_generation) (
          max without (origin) (
          label_replace(increase(mlnx_link_down_events_total[5m]), "origin", "ethernet", "", "")
          or label_replace(sum without (rdma_device, port) (increase(mlnx_rdma_link_downed_total[5m])), "origin", "infiniband", "", "")
          )
          ) > 0
          or min_over_time(mlnx_link_up[5m]) == 0
        record: port:mlnx_link_retrained:recent
      - expr: |-
          max without (origin) (
          label_replace(rate(mlnx_fec_corrected_errors_total[5m]), "origin", "driver", "", "")
          or label_replace(sum without (lane) (rate(mlnx_fec_lane_errors_total[5m])), "origin", "lanes", "", "")
          or label_replace(sum without (lane) (rate(mlnx_phy_raw_errors_total[5m])), "origin", "tools", "", "")
          ) / (8 * mlnx_link_speed_bytes > 0)
        labels:
          stage: raw
        record: port:mlnx_bit_errors:ratio_rate
      - expr: |-
          max without (origin) (
          label_replace(rate(mlnx_fec_uncorrected_errors_total[5m]), "origin", "driver", "", "")
          or label_replace(rate(mlnx_phy_effective_errors_total[5m]), "origin", "tools", "", "")
          ) / (8 * mlnx_link_speed_bytes > 0)unless on (job, instance, pci, device) (rate(mlnx_phy_symbol_errors_total[5m]) == 0 and on (job, instance, pci, device) mlnx_device_info{link_layer="InfiniBand"})
        labels:
          stage: effective
        record: port:mlnx_bit_errors:ratio_rate
      - expr: |-
          (sum without (traffic, cast) (rate(mlnx_vport_bytes_total{traffic="rdma"}[5m])) or sum without (rdma_device, port) (rate(mlnx_rdma_bytes_total[5m])))
          - sum without (priority) (
            rate(mlnx_priority_bytes_total[5m]) and on (job, instance, pci, device, priority) mlnx_pfc_enabled == 1
          )
        record: port:mlnx_rdma_beyond_lossless_bytes:rate
  - interval: 2m
    name: mlnx-peers.rules
    rules:
      - expr: |-
          group by (device, instance, job, link_layer, pci, psid) (
          (mlnx_device_info
          or on (job, instance, pci, device) mlnx_pfc_enabled
          or on (job, instance, pci, device) mlnx_ecn_enabled
          or on (job, instance, pci, device) mlnx_ecn_parameter
          or on (job, instance, pci, device) mlnx_qos_info
          or on (job, instance, pci, device) mlnx_firmware_info)
          * on (job, instance, pci, device) group_left (psid) topk by (job, instance, pci, device) (1, mlnx_firmware_info
          or on (job, instance, pci, device) mlnx_device_info
          or on (job, instance, pci, device) mlnx_pfc_enabled
          or on (job, instance, pci, device) mlnx_ecn_enabled
          or on (job, instance, pci, device) mlnx_ecn_parameter
          or on (job, instance, pci, device) mlnx_qos_info
          or on (job, instance, pci, device) mlnx_firmware_info)
          )
          unless on (job, instance, pci, device) mlnx_link_up == 0
        record: port:mlnx_peer:info
      - expr: |-
          count by (psid, link_layer, priority, number) (
          (count_values without () ("number", mlnx_pfc_enabled))
          * on (job, instance, pci, device) group_left (link_layer, psid) topk by (job, instance, pci, device) (1, port:mlnx_peer:info)
          )
        labels:
          setting: pfc
        record: peers:mlnx_setting:ports
      - expr: |-
          count by (psid, link_layer, point, priority, number) (
          (count_values without () ("number", mlnx_ecn_enabled))
          * on (job, instance, pci, device) group_left (link_layer, psid) topk by (job, instance, pci, device) (1, port:mlnx_peer:info)
          )
        labels:
          setting: ecn
        record: peers:mlnx_setting:ports
      - expr: |-
          count by (psid, link_layer, point, parameter, number) (
          (count_values without () ("number", mlnx_ecn_parameter))
          * on (job, instance, pci, device) group_left (link_layer, psid) topk by (job, instance, pci, device) (1, port:mlnx_peer:info)
          )
        labels:
          setting: dcqcn
        record: peers:mlnx_setting:ports
      - expr: |-
          count by (psid, link_layer, trust) (
          (max without (dcbx) (mlnx_qos_info))
          * on (job, instance, pci, device) group_left (link_layer, psid) topk by (job, instance, pci, device) (1, port:mlnx_peer:info)
          )
        labels:
          setting: trust
        record: peers:mlnx_setting:ports
      - expr: |-
          count by (psid, link_layer, version) (
          (max without (stored_version) (mlnx_firmware_info))
          * on (job, instance, pci, device) group_left (link_layer, psid) topk by (job, instance, pci, device) (1, port:mlnx_peer:info)
          )
        labels:
          setting: firmware
        record: peers:mlnx_setting:ports
      - expr: |-
          peers:mlnx_setting:ports / on (link_layer, parameter, point, priority, psid, setting) group_left () sum by (link_layer, parameter, point, priority, psid, setting) (peers:mlnx_setting:ports) < 0.5
          and on (link_layer, parameter, point, priority, psid, setting) peers:mlnx_setting:ports / on (link_layer, parameter, point, priority, psid, setting) group_left () sum by (link_layer, parameter, point, priority, psid, setting) (peers:mlnx_setting:ports) >= 0.8
        record: peers:mlnx_setting:minority
