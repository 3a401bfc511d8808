package inventory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

const (
	// retryAfter is the longest wait after a busy card or a first failure, however rare the source's reads.
	retryAfter = 30 * time.Second
	// maxBackoff bounds the wait after many failures.
	maxBackoff = 10 * time.Minute
	// staleAfter is the number of intervals for which a reading counts.
	staleAfter = 3
	// maxRead is the longest that any read may take before it counts as failed. It goes on all the same.
	maxRead = 3 * time.Minute
)

var errStuck = fmt.Errorf("the read has not returned: %w", context.DeadlineExceeded)

// poller reads one source of one port, one read at a time.
type poller struct {
	source   string
	interval time.Duration
	port     *Port
	card     *card
	wake     chan struct{}

	mu      sync.Mutex
	tried   bool
	started time.Time // zero between reads
	good    time.Time // zero before the first good reading
	err     error
	inARow  int
	// lockedSince is when another process was first found to have the card. Only run uses it.
	lockedSince time.Time
	// failures is replaced, never changed, so that readers can keep it.
	failures []Failures
	waiters  []chan struct{}
}

// Failures counts a source's failed reads of one cause.
type Failures struct {
	Cause nic.Cause
	Count uint64
}

// run calls read until ctx ends. read stores a good value before it returns.
func (p *poller) run(ctx context.Context, inv *Inventory, read func(context.Context) error) {
	defer func() {
		inv.mu.Lock()
		delete(inv.pollers, p)
		inv.mu.Unlock()
		release(p.begin())
	}()
	for wait := time.Duration(0); sleep(ctx, wait, p.wake); {
		waiters := p.begin()
		err := nic.ErrBusy
		if held, _ := p.card.state(); !held || len(waiters) > 0 {
			err = read(ctx)
		}
		err = p.judgeBusy(err)
		wait = p.end(err)
		release(waiters)
		if !errors.Is(err, nic.ErrBusy) && ctx.Err() == nil {
			inv.Report(p.source, p.port.Port, err)
		}
	}
}

// judgeBusy makes a failure of a lock that is never given back, as when a tool hangs and ignores SIGTERM.
func (p *poller) judgeBusy(err error) error {
	switch {
	case !errors.Is(err, errLocked):
		p.lockedSince = time.Time{}
	case p.lockedSince.IsZero():
		p.lockedSince = time.Now()
	case time.Since(p.lockedSince) >= min(staleAfter*p.interval, maxRead):
		return fmt.Errorf("another process, perhaps a firmware tool that hangs, keeps the card's lock: %w", context.DeadlineExceeded)
	}
	return err
}

func release(waiters []chan struct{}) {
	for _, waiter := range waiters {
		close(waiter)
	}
}

// begin marks the start of a read, and gives those who wait for one.
func (p *poller) begin() []chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiters := p.waiters
	p.started, p.waiters = time.Now(), nil
	return waiters
}

// end notes a read's outcome and gives the time until the next.
func (p *poller) end(err error) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tried, p.started = true, time.Time{}
	soon := min(p.interval, retryAfter)
	switch {
	case errors.Is(err, nic.ErrBusy):
		return soon
	case usable(err):
		if err != nil {
			p.count(nic.CauseOf(err))
		}
		p.good, p.err, p.inARow = time.Now(), nil, 0
		return p.interval
	case errors.Is(err, nic.ErrAbsent):
		p.good, p.err, p.inARow = time.Time{}, err, 0
		return p.interval
	}
	p.err = err
	p.count(nic.CauseOf(err))
	const doublings = 16
	wait := min(soon<<min(p.inARow, doublings), max(maxBackoff, p.interval))
	p.inARow++
	return wait
}

// usable says whether a read that ended with err gave a value.
func usable(err error) bool { return err == nil || errors.Is(err, nic.ErrPartial) }

func (p *poller) count(cause nic.Cause) {
	p.failures = slices.Clone(p.failures)
	at := slices.IndexFunc(p.failures, func(f Failures) bool { return f.Cause == cause })
	if at < 0 {
		at, p.failures = len(p.failures), append(p.failures, Failures{Cause: cause})
	}
	p.failures[at].Count++
}

// Status is how a background source is doing on one port.
type Status struct {
	Source string
	// Fresh says that there is a reading, and that it is recent enough to use.
	Fresh bool
	// At is the time of the last good reading, or zero.
	At time.Time
	// Err is why the last read failed, or nil.
	Err error
	// Failures has the causes that have occurred.
	Failures []Failures

	tried bool
}

func (p *poller) status() Status {
	held, released := p.card.state()
	p.mu.Lock()
	defer p.mu.Unlock()
	status := Status{Source: p.source, At: p.good, Err: p.err, Failures: p.failures, tried: p.tried}
	life := staleAfter * p.interval
	if !p.good.IsZero() {
		// A job keeps readers off, so a reading that was fresh when one ended gets time to be renewed.
		status.Fresh = held || time.Since(p.good) <= life || p.err == nil && time.Since(released) <= min(life, maxRead)
	}
	if !p.started.IsZero() && time.Since(p.started) > min(life, maxRead) {
		status.Err, status.tried = errStuck, true
	}
	return status
}

func (inv *Inventory) listPollers() []*poller {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	list := make([]*poller, 0, len(inv.pollers))
	for p := range inv.pollers {
		list = append(list, p)
	}
	return list
}

// Ready says whether every background source of every port has been tried.
func (inv *Inventory) Ready() bool {
	return inv.current.Load() != nil && !slices.ContainsFunc(inv.listPollers(), func(p *poller) bool { return !p.status().tried })
}

// Refresh reads a card's background sources again, all or the named ones, and waits for that within ctx.
// While a job holds the card, the sources that need the firmware tools keep their last reading.
func (inv *Inventory) Refresh(ctx context.Context, card string, sources ...string) {
	var waiters []chan struct{}
	inv.mu.Lock()
	for p := range inv.pollers {
		if p.port.Card != card || len(sources) > 0 && !slices.Contains(sources, p.source) {
			continue
		}
		waiter := make(chan struct{})
		waiters = append(waiters, waiter)
		p.mu.Lock()
		p.waiters = append(p.waiters, waiter)
		p.mu.Unlock()
		signal(p.wake)
	}
	inv.mu.Unlock()
	for _, waiter := range waiters {
		select {
		case <-waiter:
		case <-ctx.Done():
			return
		}
	}
}
