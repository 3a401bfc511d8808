// The default rules, intervals and windows. Only the waits and the hourly group's interval are cut, so that
// every alert can fire and every group is evaluated within the run.
local defaults = (import '../../mixin/config.libsonnet')._config;
{
  pendingFor: std.mapWithKey(function(alert, _) '1m', defaults.pendingFor),
  intervals: { history: '5m' },
}
