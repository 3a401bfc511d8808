package action

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

func (e *Engine) registerSettings() {
	driver := e.inventory.Driver
	e.QoS = Register(e, Traits{Name: api.KindQoS, Scope: config.ScopeQoS, Volatile: true}, qosKind{driver})
	e.ECN = Register(e, Traits{Name: api.KindECN, Scope: config.ScopeQoS, Volatile: true, Refresh: []string{inventory.SourceECN}}, ecnKind{driver})
	e.Link = Register(e, Traits{Name: api.KindLink, Scope: config.ScopeLink, Volatile: true}, linkKind{driver})
}

// transition is what the journal keeps of a change to settings: the port before, and what was written to it.
type transition[T any] struct {
	Before T `json:"before"`
	After  T `json:"after"`
}

// unlessPartial drops the error of a reading that lacks a few values. One that is needed shows as nic.Unknown.
func unlessPartial[T any](value T, err error) (T, error) {
	if errors.Is(err, nic.ErrPartial) {
		return value, nil
	}
	return value, err
}

// Settings is the QoS and ECN of a port, which a reset of its card clears.
type Settings struct {
	QoS nic.QoS `json:"qos"`
	ECN nic.ECN `json:"ecn"`
}

// ReadSettings reads all that Restore puts back. What a port does not have is left out.
func ReadSettings(driver *mlx5.Driver, port nic.Port) (Settings, error) {
	qos, qosErr := driver.QoS(port)
	ecn, ecnErr := unlessPartial(driver.ECN(port))
	for _, err := range []error{qosErr, ecnErr} {
		if err != nil && !errors.Is(err, nic.ErrAbsent) {
			return Settings{}, fmt.Errorf("%s: %w", port.Name(), err)
		}
	}
	qos.TCBandwidth = qos.Shares(nil)
	return Settings{QoS: qos.QoS, ECN: pickECN(ecn, func(string) bool { return true })}, nil
}

// Restore writes the settings that differ on a port, and reads them back.
func (s Settings) Restore(driver *mlx5.Driver, port nic.Port) error {
	var errs []error
	if len(s.QoS.Diff(nic.QoS{})) > 0 {
		// The firmware gets to lay out the buffers for the PFC mask first. If that gives the old
		// layout they are not written, and so stay the firmware's to manage.
		withoutBuffers := s.QoS
		withoutBuffers.PrioBuffer, withoutBuffers.BufferSize = nil, nil
		_ = driver.RestoreQoS(port, withoutBuffers) // The second pass tries again, and reports.
		errs = append(errs, qosKind{driver}.restore(port, s.QoS))
	}
	if len(s.ECN.Diff(nic.ECN{})) > 0 {
		errs = append(errs, ecnKind{driver}.restore(port, s.ECN))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%s: %w", port.Name(), err)
	}
	return nil
}

// restored judges an undo by what reads back. A write's error only explains a setting that does not.
func restored(writeErr, readBackErr error) error {
	if readBackErr == nil {
		return nil
	}
	return cmp.Or(writeErr, readBackErr)
}

// holding lists the settings that need no change.
func holding(comparisons []nic.Comparison) []api.Change {
	var holds []api.Change
	for _, c := range comparisons {
		if c.Match == nic.Same {
			holds = append(holds, api.Change{Setting: c.Setting, From: c.From, To: c.To})
		}
	}
	return holds
}

func changes(list []api.Change, settings ...string) bool {
	return slices.ContainsFunc(list, func(c api.Change) bool { return slices.Contains(settings, c.Setting) })
}
