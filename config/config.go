// Package config loads and validates the configuration file. It is not a library:
// it exports only what the programs' wiring needs.
package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// maxSize is far above any real file, and stops a path to the wrong one.
const maxSize = 1 << 20

// Config is the configuration file. It never changes once loaded.
type Config struct {
	Actions Actions     `json:"actions"`
	Desired nic.Desired `json:"desired"`
}

// Load reads and validates a file.
func Load(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s: is over 1 MiB; check that it is the configuration file", path)
	}
	config, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads and validates a file's content. Each fault that it reports begins with its line.
func Parse(data []byte) (*Config, error) {
	root, err := parseYAML(data)
	if err != nil {
		return nil, err
	}
	var config Config
	d := newDecoder()
	if root != nil {
		d.decode(root, nil, reflect.ValueOf(&config).Elem())
	}
	// Rules that span fields would only mislead while some fields are missing.
	if len(d.faults) == 0 {
		d.brokenRule(nic.Within("actions", config.Actions.Validate()))
		d.brokenRule(nic.Within("desired", config.Desired.Validate()))
	}
	if len(d.faults) > 0 {
		return nil, errors.Join(d.faults...)
	}
	return &config, nil
}

// UnmarshalText reads a scope in any case. Token.Validate refuses one that is unknown.
func (s *Scope) UnmarshalText(text []byte) error {
	*s = Scope(strings.ToLower(string(text)))
	return nil
}
