{{- range .Values.config.desired }}
{{- if and .enforce (not $.Values.actions.enabled) }}
{{- fail "config.desired: enforce writes to the cards and keeps a journal, so it needs actions.enabled" }}
{{- end }}
{{- end }}
{{- if and .Values.actions.enabled .Values.actions.listenAddress (not (dig "actions" "tokens" list .Values.config)) }}
{{- fail "config.actions.tokens: the write API does not start without a token; add one from `mlnxctl token new`, or set actions.listenAddress to \"\" for enforce alone" }}
{{- end }}
{{- with .Values.config }}
apiVersion: v1
kind: ConfigMap
{{ include "mlnx.metadata" (list $ "" dict) }}
data:
  config.yml: |
    {{- toYaml . | nindent 4 }}
{{- end }}
