{{- range .Values.config.desired }}
{{- if and .enforce (not $.Values.actions.enabled) }}
{{- fail "config.desired: enforce writes to the cards and keeps a journal, so it needs actions.enabled" }}
{{- end }}
{{- end }}
{{- with .Values.config }}
apiVersion: v1
kind: ConfigMap
{{ include "mlnx.metadata" (list $ "" dict) }}
data:
  config.yml: |
    {{- toYaml . | nindent 4 }}
{{- end }}
