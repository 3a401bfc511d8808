package mlx5

import (
	"bytes"
	"slices"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Layout says where the counters that have a meaning lie among an interface's values.
// It never changes: other names make another Layout.
type Layout struct {
	// Known has the counters of the whole port, each name once, and Queues those of single queues.
	Known, Queues []Slot
}

// Slot is the place of a counter among the values.
type Slot struct {
	*nic.Counter
	Index int
	// Queue is the queue's number, in Layout.Queues.
	Queue int
}

func newLayout(names []byte) *Layout {
	layout := &Layout{}
	for index := range len(names) / host.StatNameLen {
		name, _, _ := bytes.Cut(names[index*host.StatNameLen:][:host.StatNameLen], []byte{0})
		if counter, queue := nic.LookupQueueCounter(name); counter != nil {
			layout.Queues = append(layout.Queues, Slot{counter, index, queue})
		} else if counter := nic.LookupCounter(name); counter != nil {
			if !slices.ContainsFunc(layout.Known, func(slot Slot) bool { return slot.Counter == counter }) {
				layout.Known = append(layout.Known, Slot{Counter: counter, Index: index})
			}
		}
	}
	return layout
}
