// Package survey reads ports once, through the exporter's readers, without ever waiting for good.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/activity"
	"github.com/mlnx-exporter/mlnx_exporter/internal/check"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mft"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// ErrNoRates says that the counters cannot be sampled. It is a kind of nic.ErrAbsent.
var ErrNoRates error = Absent(`a snapshot has totals and no rates; "mlnxctl drops" shows the totals`)

// Absent is a nic.ErrAbsent in words of its own.
type Absent string

func (a Absent) Error() string { return string(a) }
func (Absent) Unwrap() error   { return nic.ErrAbsent }

// Survey reads one host.
type Survey struct {
	*inventory.Inventory
	Hardware *inventory.Hardware
	// Timeout bounds a call into the driver.
	Timeout time.Duration
}

// Parts chooses what Read reads.
type Parts uint

// The parts. Each fills the field of check.Facts that has its name.
const (
	Link Parts = 1 << iota
	RDMA
	Health
	Temperatures
	PCIe
	Module
	Phy
	Firmware
	Mlxconfig
	QoS
	ECN
	Totals
	Neighbor
	// Activity brings Totals with it.
	Activity

	All = Activity<<1 - 1
)

// Request says what to read.
type Request struct {
	Parts Parts
	// Sample is the length of Activity, and LLDPWait how long Neighbor waits for a switch to speak.
	Sample, LLDPWait time.Duration
}

// within gives up on a read when ctx ends. A call into the kernel cannot be cancelled, so it is left behind.
func within[T any](ctx context.Context, read func() (T, error)) check.Reading[T] {
	done := make(chan check.Reading[T], 1)
	go func() {
		value, err := read()
		done <- check.Reading[T]{Value: value, Err: err}
	}()
	select {
	case reading := <-done:
		return reading
	case <-ctx.Done():
		return check.Reading[T]{Err: context.Cause(ctx)}
	}
}

// FromKernel calls one of the driver's readers.
func FromKernel[T any](ctx context.Context, s *Survey, port nic.Port, read func(nic.Port) (T, error)) check.Reading[T] {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, check.ErrStuck)
	defer cancel()
	return within(ctx, func() (T, error) { return read(port) })
}

const (
	// busyPatience outlasts a poll by the exporter, but not a burn.
	busyPatience = 10 * time.Second
	busyRetry    = 200 * time.Millisecond
	// toolTurns is how many runs of the tools a read may have to wait for on a card of two ports.
	toolTurns = 8
)

// FromCard calls a reader that may turn to the firmware tools.
func FromCard[T any](ctx context.Context, s *Survey, port nic.Port, read func(context.Context, nic.Port) (T, error)) check.Reading[T] {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout+toolTurns*s.Hardware.Timeout(), check.ErrStuck)
	defer cancel()
	for start := time.Now(); ; {
		reading := within(ctx, func() (T, error) { return read(ctx, port) })
		if !errors.Is(reading.Err, nic.ErrBusy) || time.Since(start) > busyPatience || !Sleep(ctx, busyRetry) {
			return reading
		}
	}
}

// AskTools has flint and mlxreg say what the kernel's answers make needless. A vendor's support asks for their words.
func (s *Survey) AskTools(ctx context.Context, port nic.Port) (firmware nic.Firmware, err error) {
	if port.Kind != nic.PF {
		return firmware, nic.ErrAbsent
	}
	err = s.WithCard(ctx, port.Card, func(lock host.Lock) error {
		ctx, cancel := context.WithTimeout(ctx, 2*s.Hardware.Timeout())
		defer cancel()
		device := mft.Device{PCI: port.PCI, Lock: lock}
		firmware, err = s.Hardware.Tools.Firmware(ctx, device)
		_, sensorErr := s.Hardware.Tools.Temperature(ctx, device)
		return errors.Join(err, sensorErr)
	})
	return firmware, err
}

// Sleep waits, and says whether ctx still lives.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// Each calls read for all ports at once, and gives the answers in the ports' order.
func Each[T any](ports []*inventory.Port, read func(*inventory.Port) T) []T {
	answers := make([]T, len(ports))
	var group sync.WaitGroup
	for i, port := range ports {
		group.Go(func() { answers[i] = read(port) })
	}
	group.Wait()
	return answers
}

// Sample reads a port's counters. A bond's RDMA counters go to one member only.
func (s *Survey) Sample(ctx context.Context, port *inventory.Port) check.Reading[activity.Sample] {
	return FromKernel(ctx, s, port.Port, func(nic.Port) (sample activity.Sample, err error) {
		sample.Ethtool, err = port.Stats.Read()
		sample.At = time.Now()
		rdmaErr := nic.ErrAbsent
		if !port.RDMAShared {
			sample.RDMA, rdmaErr = port.RDMA.Read()
		}
		switch {
		case err != nil && !errors.Is(err, nic.ErrAbsent):
			return sample, err
		case len(sample.Ethtool)+len(sample.RDMA) == 0:
			return sample, fmt.Errorf("counters: %w", cmp.Or(rdmaErr, nic.ErrAbsent))
		}
		return sample, nil
	})
}

// Between gives what happened between two samples, or why that is not known.
func Between(before, after check.Reading[activity.Sample]) check.Reading[activity.Activity] {
	for _, sample := range []check.Reading[activity.Sample]{after, before} {
		if !sample.OK() {
			return check.Reading[activity.Activity]{Err: sample.Err}
		}
	}
	return check.Reading[activity.Activity]{Value: activity.Between(before.Value, after.Value)}
}

// Read reads all ports, and all parts of each, at once.
func (s *Survey) Read(ctx context.Context, ports []*inventory.Port, request Request) []*check.Facts {
	return Each(ports, func(port *inventory.Port) *check.Facts {
		// Once the driver is known to be stuck, a reader that may take minutes by right is not waited for.
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		r := &reading{Survey: s, ctx: ctx, stop: stop, port: port, Request: request}
		return r.all()
	})
}

// reading is one port being read.
type reading struct {
	*Survey
	Request
	ctx   context.Context
	stop  context.CancelCauseFunc
	port  *inventory.Port
	group sync.WaitGroup
}

func start[T any](r *reading, part Parts, into *check.Reading[T], read func() check.Reading[T]) {
	if into.Err = Absent("not read"); r.Parts&part == 0 {
		return
	}
	r.group.Go(func() {
		if *into = read(); errors.Is(into.Err, check.ErrStuck) {
			r.stop(check.ErrStuck)
		}
	})
}

func kernel[T any](r *reading, part Parts, into *check.Reading[T], read func(nic.Port) (T, error)) {
	start(r, part, into, func() check.Reading[T] { return FromKernel(r.ctx, r.Survey, r.port.Port, read) })
}

func card[T any](r *reading, part Parts, into *check.Reading[T], read func(context.Context, nic.Port) (T, error)) {
	start(r, part, into, func() check.Reading[T] { return FromCard(r.ctx, r.Survey, r.port.Port, read) })
}

func (r *reading) all() *check.Facts {
	f := &check.Facts{Port: r.port.Port}
	f.Drift.Err = Absent("no desired state is declared for the port; see --config.file")
	if r.Parts&Activity != 0 {
		r.Parts |= Totals
	}
	start(r, Totals, &f.Totals, func() check.Reading[activity.Sample] { return r.Survey.Sample(r.ctx, r.port) })
	kernel(r, Link, &f.Link, r.link)
	kernel(r, RDMA, &f.RDMA, r.Driver.RDMAPort)
	kernel(r, Health, &f.Health, r.Driver.Health)
	kernel(r, PCIe, &f.PCIe, r.Driver.PCIe)
	kernel(r, QoS, &f.QoS, r.Driver.QoS)
	kernel(r, ECN, &f.ECN, r.Driver.ECN)
	r.group.Wait()

	card(r, Temperatures, &f.Temperatures, r.Hardware.Temperatures)
	card(r, Module, &f.Module, r.Hardware.Module)
	card(r, Phy, &f.Phy, r.Hardware.Phy)
	card(r, Firmware, &f.Firmware, r.Hardware.Firmware)
	card(r, Mlxconfig, &f.Mlxconfig, r.Hardware.Mlxconfig)
	start(r, Neighbor, &f.Neighbor, func() check.Reading[nic.Neighbor] { return r.neighbor(f.Link.Value) })
	start(r, Activity, &f.Activity, func() check.Reading[activity.Activity] { return r.activity(f) })
	r.group.Wait()
	return f
}

// link keeps the state, which sysfs gives, where the call for the speed is stuck.
func (r *reading) link(port nic.Port) (nic.Link, error) {
	link, err := r.Driver.LinkState(port)
	ctx, cancel := context.WithTimeoutCause(r.ctx, r.Timeout/2, check.ErrStuck)
	defer cancel()
	speeds := within(ctx, func() (nic.Link, error) { return r.Driver.LinkSpeed(port) })
	link.Speed, link.MaxSpeed = speeds.Value.Speed, speeds.Value.MaxSpeed
	return link, err
}

func (r *reading) activity(f *check.Facts) check.Reading[activity.Activity] {
	switch {
	case r.Host.Source == host.Snapshot:
		return check.Reading[activity.Activity]{Err: ErrNoRates}
	case !f.Totals.OK():
		return check.Reading[activity.Activity]{Err: f.Totals.Err}
	}
	Sleep(r.ctx, r.Request.Sample)
	before := f.Totals
	f.Totals = r.Survey.Sample(r.ctx, r.port)
	if r.Parts&PCIe != 0 {
		f.EarlierPCIe, f.PCIe = f.PCIe, FromKernel(r.ctx, r.Survey, r.port.Port, r.Driver.PCIe)
	}
	return Between(before, f.Totals)
}

func (r *reading) neighbor(link nic.Link) check.Reading[nic.Neighbor] {
	wait, silence := r.LLDPWait, Absent(fmt.Sprintf("no switch spoke LLDP within %s; most do every 30s, so try --lldp-wait=35s", r.LLDPWait))
	// Even a moment's listening tells a snapshot whether the port can be listened to.
	if link.Up != nil && !*link.Up {
		wait, silence = time.Millisecond, "the port has no link"
	}
	return within(r.ctx, func() (nic.Neighbor, error) {
		neighbor, err := r.AwaitNeighbor(r.ctx, r.port.Port, wait)
		switch {
		case neighbor != nil:
			return *neighbor, nil
		case err == nil:
			err = silence
		}
		return nic.Neighbor{}, err
	})
}
