package inventory

import (
	"context"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Source is something that is read in the background, because it is too slow or too costly for a scrape.
type Source[T any] struct {
	Name     string
	Interval time.Duration
	// PerCard marks a source that is the same on all ports of a card. It is read through one
	// of them, a PF if there is one, and the reading serves them all.
	PerCard bool
	// Read has no deadline of its own: ctx ends when the port goes. It gives nic.ErrAbsent
	// where the port has no such source, and nic.ErrBusy to skip a turn.
	Read func(ctx context.Context, port nic.Port) (T, error)
}

// Reading is the latest of a Source on one port.
type Reading[T any] struct {
	Status
	// Value counts only while Status.Fresh.
	Value T
}

// Feed keeps a Source's latest reading of each port.
type Feed[T any] struct {
	inventory *Inventory
	source    Source[T]

	mu    sync.Mutex
	ports map[*Port]*fed[T]
}

type fed[T any] struct {
	poller *poller
	value  T
}

// Watch has the source read on every port.
func Watch[T any](inv *Inventory, source Source[T]) *Feed[T] {
	feed := &Feed[T]{inventory: inv, source: source, ports: map[*Port]*fed[T]{}}
	inv.Follow(feed.start)
	return feed
}

func (f *Feed[T]) start(ctx context.Context, port *Port) {
	inv := f.inventory
	entry := &fed[T]{poller: &poller{
		source: f.source.Name, interval: f.source.Interval,
		port: port, card: inv.card(port.Card), wake: make(chan struct{}, 1),
	}}
	f.mu.Lock()
	f.ports[port] = entry
	f.mu.Unlock()
	inv.mu.Lock()
	inv.pollers[entry.poller] = struct{}{}
	inv.mu.Unlock()

	go func() {
		entry.poller.run(ctx, inv, func(ctx context.Context) error {
			if f.reader(port) != port {
				return errReadElsewhere
			}
			value, err := f.source.Read(ctx, port.Port)
			if usable(err) {
				f.mu.Lock()
				entry.value = value
				f.mu.Unlock()
			}
			return err
		})
		f.mu.Lock()
		delete(f.ports, port)
		f.mu.Unlock()
	}()
}

// errReadElsewhere has a port look again soon whether it has become its card's reader.
var errReadElsewhere = nic.ErrBusy

// reader gives the port through which the source is read for this one.
func (f *Feed[T]) reader(port *Port) *Port {
	if !f.source.PerCard {
		return port
	}
	var first *Port
	for _, other := range f.inventory.Ports() {
		if other.Card == port.Card && (first == nil || first.Kind != nic.PF && other.Kind == nic.PF) {
			first = other
		}
	}
	return first
}

// Latest gives the port's reading. It never waits for one.
func (f *Feed[T]) Latest(port *Port) Reading[T] {
	reader := f.reader(port)
	f.mu.Lock()
	defer f.mu.Unlock()
	entry := f.ports[reader]
	if entry == nil {
		return Reading[T]{Status: Status{Source: f.source.Name}}
	}
	return Reading[T]{Status: entry.poller.status(), Value: entry.value}
}
