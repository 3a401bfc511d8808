package table

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Value formats what may not be known.
func Value[T any](format string, value *T) string {
	if value == nil {
		return Unknown
	}
	return fmt.Sprintf(format, *value)
}

// Each formats every value of a list.
func Each[T any](format string, values []T) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = fmt.Sprintf(format, value)
	}
	return cells
}

// Either names the two states of a switch.
func Either(value *bool, yes, no string) string {
	switch {
	case value == nil:
		return Unknown
	case *value:
		return yes
	default:
		return no
	}
}

// Count gives three digits and a prefix, such as 12.3M: five characters at most.
func Count(value *float64) string {
	if value == nil {
		return Unknown
	}
	number, prefixes := *value, []string{"", "k", "M", "G", "T", "P", "E"}
	for ; number >= 999.5 && len(prefixes) > 1; prefixes = prefixes[1:] {
		number /= 1000
	}
	if number > 0 && number < 0.1 {
		return "<0.1"
	}
	return fmt.Sprintf("%.3g%s", number, prefixes[0])
}

// Bytes gives a size in decimal units.
func Bytes(value *float64) string {
	if value == nil {
		return Unknown
	}
	return humanize.Bytes(uint64(*value))
}

// Gigabits gives bytes a second as Gbit/s: five characters up to 9999.
func Gigabits(bytesPerSecond *float64) string {
	if bytesPerSecond == nil {
		return Unknown
	}
	switch gigabits := *bytesPerSecond * 8 / 1e9; {
	case gigabits >= 999.95:
		return fmt.Sprintf("%.0f", gigabits)
	case gigabits >= 9.995:
		return fmt.Sprintf("%.1f", gigabits)
	default:
		return fmt.Sprintf("%.2f", gigabits)
	}
}

// Percent gives a share of time in four characters at most. A share a little above 1 is the error of sampling.
func Percent(ratio *float64) string {
	if ratio == nil {
		return Unknown
	}
	percent := 100 * min(*ratio, 1)
	if percent > 0 && percent < 9.95 {
		return fmt.Sprintf("%.1f%%", percent)
	}
	return fmt.Sprintf("%.0f%%", percent)
}

// Runs writes rising numbers as the kernel writes a list of CPUs: 0-3,8.
func Runs(numbers []int) string {
	var runs []string
	for start := 0; start < len(numbers); {
		end := start
		for end+1 < len(numbers) && numbers[end+1] == numbers[end]+1 {
			end++
		}
		run := fmt.Sprint(numbers[start])
		if end > start {
			run += fmt.Sprint("-", numbers[end])
		}
		runs, start = append(runs, run), end+1
	}
	return strings.Join(runs, ",")
}
