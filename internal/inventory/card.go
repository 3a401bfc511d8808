package inventory

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

const (
	// lockPatience is how long a job waits for another process, which is enough for a poll but not for a burn.
	lockPatience = 3 * time.Second
	lockRetry    = 100 * time.Millisecond
)

var (
	errLocked = fmt.Errorf("%w: another process has its lock", nic.ErrBusy)
	errNoLock = errors.New("--firmware-tools.lock-dir must be a folder that this process can write to")
)

// card orders this process's uses of one physical card. host.Locks does so between processes.
type card struct {
	// turn has room for the one user of the card.
	turn chan struct{}

	mu       sync.Mutex
	held     bool
	released time.Time
}

func (inv *Inventory) card(name string) *card {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.cards[name] == nil {
		inv.cards[name] = &card{turn: make(chan struct{}, 1)}
	}
	return inv.cards[name]
}

// state says whether a job holds the card, and when the last one let it go.
func (c *card) state() (held bool, released time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.held, c.released
}

func (c *card) take(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w: a firmware tool is still running on it", nic.ErrBusy)
	}
}

// WithCard calls use while nothing else uses the card's firmware tools. It waits, within ctx,
// for this process's other readers, and gives nic.ErrBusy where a job or another process has the card.
func (inv *Inventory) WithCard(ctx context.Context, name string, use func(host.Lock) error) error {
	c := inv.card(name)
	errHeld := fmt.Errorf("%w: a job holds it", nic.ErrBusy)
	if held, _ := c.state(); held {
		return errHeld
	}
	if err := c.take(ctx); err != nil {
		return err
	}
	defer func() { <-c.turn }()
	if held, _ := c.state(); held {
		return errHeld
	}
	lock, err := inv.Host.Locks.TryLock(name)
	if errors.Is(err, host.ErrLocked) {
		return errLocked
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNoLock, err)
	}
	defer lock.Release()
	return use(lock)
}

// Hold is a job's sole use of a card. Background readers keep off the card meanwhile, and their last readings stay.
type Hold struct {
	// Lock is the lock between processes, for tools to inherit. It is nil, and LockErr says why,
	// where this process may not take such locks; it may not run the tools then either.
	Lock    host.Lock
	LockErr error

	card *card
	once sync.Once
}

// Hold takes a card for a job. It waits, within ctx, for a poll in progress, and gives
// nic.ErrBusy where another job or process has the card.
func (inv *Inventory) Hold(ctx context.Context, name string) (*Hold, error) {
	c := inv.card(name)
	c.mu.Lock()
	taken := c.held
	c.held = true
	c.mu.Unlock()
	if taken {
		return nil, fmt.Errorf("%w: another job holds it", nic.ErrBusy)
	}
	hold := &Hold{card: c}
	if err := c.take(ctx); err != nil {
		hold.Release()
		return nil, err
	}
	// From here on "held" turns readers away, so the turn is free for those who queued to find that out.
	<-c.turn

	for deadline := time.Now().Add(lockPatience); ; {
		lock, err := inv.Host.Locks.TryLock(name)
		if !errors.Is(err, host.ErrLocked) {
			if hold.LockErr = err; err == nil {
				hold.Lock = lock
			}
			return hold, nil
		}
		if time.Now().After(deadline) || !sleep(ctx, lockRetry, nil) {
			hold.Release()
			return nil, errLocked
		}
	}
}

// Release gives the card back. Calling it again does nothing.
func (h *Hold) Release() {
	h.once.Do(func() {
		if h.Lock != nil {
			h.Lock.Release()
		}
		h.card.mu.Lock()
		defer h.card.mu.Unlock()
		h.card.held, h.card.released = false, time.Now()
	})
}
