package mlx5

import (
	"slices"
	"sort"

	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5/wire"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// prepareBuffers gives the priorities that are about to be lossless their new buffers, with room enough,
// while those that still are lossless keep theirs. The driver checks the headroom only after it has applied a new mask.
func (w qosWriter) prepareBuffers(state wire.DCB) error {
	present := fromDCB(state)
	if state.Buffer == nil || present.PFC == nil {
		return nil
	}
	lossless := *present.PFC
	if w.target.PFC != nil {
		lossless = *w.target.PFC
	}
	prioBuffer := slices.Clone(present.PrioBuffer)
	for _, priority := range lossless.List() {
		prioBuffer[priority] = w.target.PrioBuffer[priority]
	}
	sizes := roomForBoth(present, w.target.BufferSize)
	if err := w.writeBuffers(present.PrioBuffer, sizes); err != nil {
		return err
	}
	return w.writeBuffers(prioBuffer, sizes)
}

// setBuffers grows, remaps and then shrinks: the driver judges a new map by the old sizes.
func (w qosWriter) setBuffers(state wire.DCB) error {
	if present := fromDCB(state); state.Buffer != nil && !slices.Equal(present.PrioBuffer, w.target.PrioBuffer) {
		if err := w.writeBuffers(present.PrioBuffer, roomForBoth(present, w.target.BufferSize)); err != nil {
			return err
		}
	}
	return w.writeBuffers(w.target.PrioBuffer, w.target.BufferSize)
}

func (w qosWriter) writeBuffers(prioBuffer, sizes []int) error {
	return w.withDCB(func(state wire.DCB) error {
		return replace(w, state.Buffer, func(buffer *wire.Buffer) {
			fill(&buffer.PrioBuffer, prioBuffer)
			fill(&buffer.Size, sizes)
		})
	})()
}

// BuffersOnTheWay says whether a port's buffers have a layout that a write passes through between two others, in either direction.
func BuffersOnTheWay(one, other nic.QoS, present nic.PortQoS) bool {
	for _, list := range [][]int{one.PrioBuffer, one.BufferSize, other.PrioBuffer, other.BufferSize, present.PrioBuffer, present.BufferSize} {
		if list == nil {
			return false
		}
	}
	for priority, buffer := range present.PrioBuffer {
		if buffer != one.PrioBuffer[priority] && buffer != other.PrioBuffer[priority] {
			return false
		}
	}
	// The card floors each size to a cell, and a later step hands out what that has left over.
	const slack = 2 << 10
	near := func(sizes []int) bool {
		return slices.EqualFunc(present.BufferSize, sizes, func(a, b int) bool { return max(a-b, b-a) < slack })
	}
	return near(one.BufferSize) || near(other.BufferSize) || near(roomForBoth(nic.PortQoS{QoS: one, BufferTotal: present.BufferTotal}, other.BufferSize))
}

// roomForBoth gives each buffer the larger of its two sizes. Where the port lacks the memory
// for that, the largest give way, since they have the most to spare above their headroom.
func roomForBoth(present nic.PortQoS, wanted []int) []int {
	capped := func(limit int) (sizes []int, sum int) {
		for buffer, size := range present.BufferSize {
			sizes = append(sizes, min(max(size, wanted[buffer]), limit))
			sum += sizes[buffer]
		}
		return sizes, sum
	}
	sizes, _ := capped(sort.Search(present.BufferTotal, func(limit int) bool {
		_, sum := capped(limit + 1)
		return sum > present.BufferTotal
	}))
	return sizes
}
