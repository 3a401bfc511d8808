package exporter

// setUpEnforcement prepares the loop that restores desired state.
func (e *Exporter) setUpEnforcement() error { return nil }
