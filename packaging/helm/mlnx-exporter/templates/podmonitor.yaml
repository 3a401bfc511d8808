{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "mlnx.metadata" (list . "" .Values.podMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "mlnx.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {action: replace, replacement: mlnx_exporter, targetLabel: job}
        # The rules hold a port against its past, so its series must outlive a pod's name.
        - {action: labeldrop, regex: pod}
{{- end }}
