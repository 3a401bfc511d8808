package collector

// fabricCollectors compare a port with what it should be.
func fabricCollectors() []definition { return []definition{lldpCollector, driftCollector} }
