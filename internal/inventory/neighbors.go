package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/lldp"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// SourceLLDP names the neighbour in the log.
const SourceLLDP = "lldp"

// listen fills a table with a port's neighbours until ctx ends.
func (inv *Inventory) listen(ctx context.Context, port nic.Port, table *lldp.Table, heard func()) error {
	if !port.Reachable() || port.LinkLayer != nic.Ethernet {
		return fmt.Errorf("LLDP needs an Ethernet interface: %w", nic.ErrAbsent)
	}
	switch err := table.Listen(ctx, inv.Host.Frames, port.Interface, heard); {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("hearing the switch needs CAP_NET_RAW; grant it, or run as root: %w", err)
	case errors.Is(err, syscall.EAFNOSUPPORT):
		return fmt.Errorf("hearing the switch needs packet sockets; under systemd, add AF_PACKET to RestrictAddressFamilies: %w", fs.ErrPermission)
	case errors.Is(err, syscall.ENODEV), errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("LLDP: %w", nic.ErrAbsent)
	default:
		return err
	}
}

// AwaitNeighbor listens on a port until a neighbour speaks or the wait ends, and gives nil if none has.
// It is for a program that reads once. Most switches speak every 30 seconds.
func (inv *Inventory) AwaitNeighbor(ctx context.Context, port nic.Port, wait time.Duration) (*nic.Neighbor, error) {
	ctx, stop := context.WithTimeout(ctx, wait)
	defer stop()
	var table lldp.Table
	err := inv.listen(ctx, port, &table, func() {
		if neighbor, _ := table.Switch(); neighbor != nil {
			stop()
		}
	})
	neighbor, _ := table.Switch()
	return neighbor, err
}

// Neighbors listens for LLDP on every port.
type Neighbors struct {
	mu    sync.Mutex
	ports map[*Port]*listener
}

type listener struct {
	table lldp.Table
	// err is why the port is not listened to at present. Neighbors.mu guards it.
	err error
}

// WatchNeighbors has every port listened to. Call it before Start.
func WatchNeighbors(inv *Inventory) *Neighbors {
	n := &Neighbors{ports: map[*Port]*listener{}}
	guarded := func(change func()) {
		n.mu.Lock()
		defer n.mu.Unlock()
		change()
	}
	inv.Follow(func(ctx context.Context, port *Port) {
		l := &listener{}
		guarded(func() { n.ports[port] = l })
		go func() {
			defer guarded(func() { delete(n.ports, port) })
			for wait := time.Duration(0); sleep(ctx, wait, nil); wait = retryAfter {
				guarded(func() { l.err = nil })
				err := inv.listen(ctx, port.Port, &l.table, func() {})
				guarded(func() { l.err = err })
				inv.Report(SourceLLDP, port.Port, err)
			}
		}()
	})
	return n
}

// Latest gives the port's switch, or nil if none is known, and the number of senders that the port hears.
func (n *Neighbors) Latest(port *Port) (neighbor *nic.Neighbor, senders int, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.ports[port]
	if l == nil {
		return nil, 0, nic.ErrAbsent
	}
	neighbor, senders = l.table.Switch()
	return neighbor, senders, l.err
}
