package sim

import (
	"sync"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

type locks struct{ m *Machine }

// lock is one hold on a card's lock, which is free when the last hold ends.
type lock struct {
	m    *Machine
	card string
	once sync.Once
}

func (l locks) TryLock(card string) (host.Lock, error) {
	l.m.mu.Lock()
	defer l.m.mu.Unlock()
	if l.m.locks[card] > 0 {
		return nil, host.ErrLocked
	}
	l.m.locks[card]++
	return &lock{m: l.m, card: card}, nil
}

func (l *lock) Release() { l.once.Do(func() { l.m.do(func() { l.m.locks[l.card]-- }) }) }

// inherit gives a second hold, as a child process gets.
func (l *lock) inherit() *lock {
	l.m.do(func() { l.m.locks[l.card]++ })
	return &lock{m: l.m, card: l.card}
}
