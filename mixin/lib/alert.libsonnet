// The shape that every alert has.
function(config) {
  local promql = (import 'promql.libsonnet')(config),
  local signals = (import 'signals.libsonnet')(config),

  // `fault` says where to look first: host, fabric or cable. `values` fills the expression: see promql.format.
  // In the summary, HOST, PORT and CARD stand for the labels that name them.
  new(name, severity, fault, expr, summary, description, values={}):: {
    alert: name,
    expr: promql.format(expr, {
      notPlanned: 'unless on (%s) port:mlnx_planned_disruption:active' % promql.port,
      onInfiniBand: signals.onInfiniBand,
      withLink: signals.withLink,
    } + values),
    'for': config.pendingFor[name],
    labels: { severity: severity, fault: fault },
    annotations: {
      summary: std.foldl(function(text, word) std.strReplace(text, word[0], word[1]), [
        ['PORT', 'HOST {{ $labels.device }}'],
        ['CARD', 'HOST card {{ $labels.card }}'],
        ['HOST', '{{ $labels.instance }}'],
      ], summary),
      description: description,
      runbook_url: '%s#%s' % [config.runbookURL, std.asciiLower(name)],
    },
  },

  // Ends the expression of a warning whose page comes before it in the same group. An upper bound in its place
  // would leave a reading that hovers at the page's limit in neither alert for long enough.
  unlessPaged(name, labels):: '\nunless on (%s) ALERTS{alertname="%s", severity="critical", alertstate="firing"}' % [labels, name],

  // A template that chooses between two words by a label.
  when(label, value, word, otherwise)::
    '{{ if eq $labels.%s "%s" }}%s{{ else }}%s{{ end }}' % [label, value, word, otherwise],
}
