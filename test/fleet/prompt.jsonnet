// The default rules, intervals and windows. Only the waits are cut, so that every alert can fire within the run.
local defaults = (import '../../mixin/config.libsonnet')._config;
{ pendingFor: std.mapWithKey(function(alert, _) '1m', defaults.pendingFor) }
