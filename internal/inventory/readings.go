package inventory

import (
	"context"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Names of the background sources that the kernel answers.
const (
	SourceECN = "ecn"
	SourceGID = "gid"
)

// settingsInterval lets a changed setting show within a minute.
const settingsInterval = 30 * time.Second

// Readings has the kernel's background feeds. Each is read only once somebody asks for it.
type Readings struct {
	ECN  func() *Feed[nic.ECN]
	GIDs func() *Feed[[]nic.GID]
}

// NewReadings prepares the feeds.
func NewReadings(inv *Inventory) Readings {
	return Readings{
		ECN: OnDemand(inv, Source[nic.ECN]{
			Name: SourceECN, Interval: settingsInterval,
			Read: func(_ context.Context, port nic.Port) (nic.ECN, error) { return inv.Driver.ECN(port) },
		}),
		GIDs: OnDemand(inv, Source[[]nic.GID]{
			Name: SourceGID, Interval: settingsInterval,
			Read: func(_ context.Context, port nic.Port) ([]nic.GID, error) { return inv.Driver.GIDs(port) },
		}),
	}
}

// OnDemand gives a function that watches the source when it is first called, so that a
// source which nobody uses is never read, and one with several users is read once.
func OnDemand[T any](inv *Inventory, source Source[T]) func() *Feed[T] {
	return sync.OnceValue(func() *Feed[T] { return Watch(inv, source) })
}
