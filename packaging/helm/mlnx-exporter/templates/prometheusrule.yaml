{{- if .Values.prometheusRule.enabled }}
{{- $rules := .Files.Get "files/rules.yml" | fromYaml }}
{{- $alerts := .Files.Get "files/alerts.yml" | fromYaml }}
{{- if not (and $rules.groups $alerts.groups) }}
{{- fail "files/rules.yml and files/alerts.yml are links to the mixin's output: use the chart inside a clone, or the .tgz of `make dist`" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "mlnx.metadata" (list . "" .Values.prometheusRule.labels) }}
spec:
  groups:
    {{- concat $rules.groups $alerts.groups | toYaml | nindent 4 }}
{{- end }}
