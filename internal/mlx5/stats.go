package mlx5

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5/wire"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// statsAttempts bounds the reads of one interface whose counters are being rearranged.
const statsAttempts = 5

var errRearranged = errors.New("the driver keeps rearranging its counters (PFC, pause or channels are being changed)")

// arrangement is all that decides the order of the counters, apart from their number,
// which the kernel checks itself. Moving PFC from one priority to another keeps the
// number and changes the names.
type arrangement struct {
	// changes shows a setting that was changed and changed back between two looks.
	changes  uint64
	pfcKnown bool
	pfc      uint8
	pause    wire.Pause
}

// Stats reads one interface's ethtool counters. Names cost many times what values
// do, so it keeps them for as long as their arrangement holds.
type Stats struct {
	driver *Driver
	port   nic.Port

	mu       sync.Mutex
	layout   *Layout
	arranged arrangement
	values   []uint64
	wraps    wraps
	finished time.Time
	err      error
}

// Stats makes the reader of a port.
func (d *Driver) Stats(port nic.Port) *Stats { return &Stats{driver: d, port: port} }

// Visit calls visit with counters from a read that ended after since, so callers that overlap
// share one. The values are valid only during the call.
func (s *Stats) Visit(since time.Time, visit func(layout *Layout, values []uint64)) error {
	if !s.port.Reachable() {
		return nic.ErrAbsent
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.finished.After(since) {
		s.err = explain("read ethtool counters", s.read())
		s.finished = time.Now()
	}
	if s.err == nil {
		visit(s.layout.kept(s.values), s.values)
	}
	return s.err
}

// Read gives the known counters, each in its base unit.
func (s *Stats) Read() ([]nic.Sample, error) {
	var samples []nic.Sample
	err := s.Visit(time.Now(), func(layout *Layout, values []uint64) {
		for _, slot := range layout.Known {
			samples = append(samples, nic.Sample{Counter: *slot.Counter, Value: slot.Base(values[slot.Index])})
		}
	})
	return samples, err
}

func (s *Stats) read() error {
	for range statsAttempts {
		err := s.attempt()
		if err == nil {
			s.widen()
			return nil
		}
		s.layout = nil
		if !errors.Is(err, errRearranged) && !errors.Is(err, host.ErrCountChanged) {
			return err
		}
	}
	return errRearranged
}

func (s *Stats) attempt() error {
	// The count of changes is taken outside the two looks at the settings, so that it covers them too.
	changes := s.driver.host.Netlink.Changes(s.port.Interface)
	before := s.settings()
	before.changes = changes
	var names []byte
	if s.layout == nil || before != s.arranged || !s.vouched() {
		var err error
		if names, err = s.names(); err != nil {
			return err
		}
		s.layout, s.arranged = newLayout(names, s.port), before
		s.values = make([]uint64, len(names)/host.StatNameLen)
	}
	if err := s.driver.host.Ethtool.StatValues(s.port.Interface, s.values); err != nil {
		return err
	}
	after := s.settings()
	if after.changes = s.driver.host.Netlink.Changes(s.port.Interface); after != before {
		return errRearranged
	}
	if s.vouched() {
		return nil
	}
	again, err := s.names()
	if err == nil && !bytes.Equal(names, again) {
		return errRearranged
	}
	return err
}

// vouched is false where PFC is on but its mask cannot be read. Then only the names, read
// before and after, can vouch for the values.
func (s *Stats) vouched() bool {
	return s.arranged.pfcKnown || !slices.ContainsFunc(s.layout.Known, func(slot Slot) bool {
		return slot.Kind == nic.PauseFrames && slot.Priority != nic.GlobalPause
	})
}

// settings leaves unknown what it cannot read: a VF has neither DCB nor pause.
func (s *Stats) settings() arrangement {
	var now arrangement
	if state, err := s.driver.dcb(s.port.Interface); err == nil && state.PFC != nil {
		now.pfcKnown, now.pfc = true, state.PFC.Enabled
	}
	now.pause, _ = s.driver.pause(s.port.Interface)
	return now
}

func (s *Stats) names() ([]byte, error) {
	count, err := s.driver.host.Ethtool.StatCount(s.port.Interface)
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, fmt.Errorf("no counters: %w", nic.ErrAbsent)
	}
	s.driver.naming.Lock()
	defer s.driver.naming.Unlock()
	names := make([]byte, count*host.StatNameLen)
	return names, s.driver.host.Ethtool.StatNames(s.port.Interface, names)
}

func (s *Stats) widen() {
	now := time.Now()
	for _, slot := range s.layout.Known {
		if slot.Kind == nic.PortPackets || slot.Kind == nic.VPortPackets {
			s.wraps.witness(slot.Name, s.values[slot.Index])
		}
	}
	for _, slot := range s.layout.Known {
		if slot.Wraps {
			s.values[slot.Index] = s.wraps.widen(slot.Name, s.values[slot.Index], now)
		}
	}
	s.wraps.next()
}
