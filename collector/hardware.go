package collector

// hardwareCollectors are those of the cable and the firmware.
func hardwareCollectors() []definition {
	return []definition{phyCollector, moduleCollector, temperatureCollector, firmwareCollector, mlxconfigCollector, healthCollector}
}
