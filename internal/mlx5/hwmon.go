package mlx5

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// HasHwmon says whether the driver offers a port's temperatures, as it does from Linux 6.6. It asks the card nothing.
func (d *Driver) HasHwmon(port nic.Port) bool {
	return len(d.attributes().list(port.Dir+"/hwmon")) > 0
}

// Temperatures reads a port's hwmon sensors: the chip's, and perhaps the module's. Each file costs a firmware command.
func (d *Driver) Temperatures(port nic.Port) ([]nic.Temperature, error) {
	files := d.attributes()
	var sensors []nic.Temperature
	for _, device := range files.list(port.Dir + "/hwmon") {
		dir := port.Dir + "/hwmon/" + device
		for _, file := range slices.SortedFunc(slices.Values(files.list(dir)), naturally) {
			channel, isInput := strings.CutSuffix(file, "_input")
			if !isInput || !strings.HasPrefix(channel, "temp") {
				continue
			}
			sensor, ok := readSensor(files, dir, channel)
			if ok && !slices.ContainsFunc(sensors, func(other nic.Temperature) bool { return other.Sensor == sensor.Sensor }) {
				sensors = append(sensors, sensor)
			}
		}
	}
	if len(sensors) == 0 {
		return nil, cmp.Or(files.lost, nic.ErrAbsent)
	}
	return sensors, files.err()
}

func readSensor(files *attributes, dir, channel string) (nic.Temperature, bool) {
	celsius, ok := readCelsius(files, dir+"/"+channel+"_input")
	if !ok {
		return nic.Temperature{}, false
	}
	name := cmp.Or(strings.ToLower(nic.CleanText(files.text(dir+"/"+channel+"_label"))), channel)
	// Firmware that gives its sensors no names gets "sensor" and the index, and index 0 is the chip.
	if name == "sensor0" || name == "temp1" {
		name = nic.SensorASIC
	}
	// The sensor of a module stays when the module is pulled, and reads 0.
	if celsius == 0 && name != nic.SensorASIC {
		return nic.Temperature{}, false
	}
	sensor := nic.Temperature{Sensor: name, Celsius: celsius}
	if critical, ok := readCelsius(files, dir+"/"+channel+"_crit"); ok && critical > 0 {
		sensor.Critical = &critical
	}
	return sensor, true
}

// readCelsius reads thousandths of a degree. The driver takes the register's 16 signed bits, in eighths of a degree,
// for unsigned, so a frost reads as 8,000 °C.
func readCelsius(files *attributes, path string) (float64, bool) {
	const step = 125
	text := files.text(path)
	milli, err := strconv.Atoi(text)
	if err != nil {
		if text != "" {
			files.lose(fmt.Errorf("%s holds %.40q, not a temperature: %w", path, text, nic.ErrBadOutput))
		}
		return 0, false
	}
	if milli > math.MaxInt16*step {
		milli -= (math.MaxUint16 + 1) * step
	}
	return float64(milli) / 1000, true
}
