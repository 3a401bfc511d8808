package collector

// hardwareCollectors are those of the cable and the firmware.
func hardwareCollectors() []definition { return nil }
