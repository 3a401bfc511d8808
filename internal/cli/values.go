package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// parsed is a flag that is read by a function.
type parsed func(text string) error

func (p parsed) Set(text string) error { return p(text) }
func (parsed) String() string          { return "" }

// repeated is a parsed flag that may be given more than once.
type repeated struct{ parsed }

func (repeated) IsCumulative() bool { return true }

// into makes a flag that stores what parse gives.
func into[T any](target *T, parse func(string) (T, error)) parsed {
	return func(text string) (err error) {
		*target, err = parse(text)
		return err
	}
}

// optional makes a flag whose target stays nil unless it is given.
func optional[T any](target **T, parse func(string) (T, error)) parsed {
	return func(text string) error {
		*target = new(T)
		return into(*target, parse)(text)
	}
}

// positive makes a flag of a time above 0. A bare number is seconds, as the vendor's tools take it.
func positive(target *time.Duration) parsed {
	return into(target, func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil {
			d, err = time.ParseDuration(text + "s")
		}
		if err != nil || d <= 0 {
			return 0, fmt.Errorf("%q is not a time above 0, such as 2s or 1m", text)
		}
		return d, nil
	})
}

// parseNumber reads decimal, or hex after 0x. A leading 0 never means octal: mlnx_qos prints DSCP 8 as 08.
func parseNumber(text string) (int, error) {
	digits, base := strings.TrimSpace(text), 10
	if hex, found := strings.CutPrefix(strings.ToLower(digits), "0x"); found {
		digits, base = hex, 16
	}
	number, err := strconv.ParseUint(digits, base, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number from 0 to 4294967295", text)
	}
	return int(number), nil
}

func numberBetween(lowest, highest int) func(string) (int, error) {
	return func(text string) (int, error) {
		number, err := parseNumber(text)
		if err != nil || number < lowest || number > highest {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, lowest, highest)
		}
		return number, nil
	}
}
