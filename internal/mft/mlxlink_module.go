package mft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var cableTypes = map[string]nic.CableType{
	"Passive copper cable":                  nic.CablePassiveCopper,
	"Active cable (active copper / optics)": nic.CableActive,
	"Optical Module (separated)":            nic.CableOptical,
	"Twisted Pair":                          nic.CableTwistedPair,
}

// identifiers has the names that differ from what the module's own memory gives.
var identifiers = map[string]string{"SFP28/SFP+": "SFP", "QSA (QSFP->SFP)": "SFP"}

// monitorPattern splits "2.317,0.648 [-7.399..8]" into lanes and the two alarm limits.
var monitorPattern = regexp.MustCompile(`^([^\[]+?)(?: ?\[(-?\d+(?:\.\d+)?)\.\.(-?\d+(?:\.\d+)?)\])?$`)

// parseModule gives nil for an empty cage.
func parseModule(s section) *nic.Module {
	identifier, cable := s.text("Identifier"), s.text("Cable Type")
	if identifier == "" || cable == "Cable unplugged" {
		return nil
	}
	module := &nic.Module{
		Identifier: cmp.Or(identifiers[identifier], identifier),
		CableType:  cmp.Or(cableTypes[cable], nic.CableUnknown),
		Vendor:     s.text("Vendor Name"),
		PartNumber: s.text("Vendor Part Number"),
		Serial:     s.text("Vendor Serial Number"),
	}
	if module.CableType == nic.CablePassiveCopper || s.text("Digital Diagnostic Monitoring") == "No" {
		return module
	}
	module.Temperature = parseMonitor(s.text("Temperature [C]"), 0)
	module.Voltage = parseMonitor(s.text("Voltage [mV]"), -3)
	module.Bias = parseMonitor(s.text("Bias Current [mA]"), -3)
	module.RxPower = parseMonitor(s.text("Rx Power Current [dBm]"), 0)
	module.TxPower = parseMonitor(s.text("Tx Power Current [dBm]"), 0)
	module.DropUnusedLanes()
	for _, whole := range []*nic.Monitor{&module.Temperature, &module.Voltage} {
		if len(whole.Values) > 1 {
			*whole = nic.Monitor{}
		}
	}
	return module
}

func parseMonitor(text string, exponent int) nic.Monitor {
	match := monitorPattern.FindStringSubmatch(text)
	if match == nil {
		return nic.Monitor{}
	}
	parse := scaled(exponent)
	monitor := nic.Monitor{Values: lanes(strings.TrimSpace(match[1]), parse)}
	low, hasLow := parse(match[2])
	high, hasHigh := parse(match[3])
	if hasLow && hasHigh {
		monitor.Alarm = nic.NewRange(low, high)
	}
	// What a module does not measure is printed as "0 [0..0]" or "-40 [-40..-40]" by older tools.
	measured := slices.ContainsFunc(monitor.Values, func(v float64) bool { return v != 0 && v != nic.NoLight })
	if monitor.Values == nil || hasLow && monitor.Alarm == nil && !measured {
		return nic.Monitor{}
	}
	return monitor
}
