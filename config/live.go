package config

import "sync/atomic"

// Live is the configuration in force. Users ask for it each time, so a reload reaches them at once.
type Live struct {
	current atomic.Pointer[Config]
}

// NewLive starts with the given configuration.
func NewLive(config *Config) *Live {
	live := &Live{}
	live.Set(config)
	return live
}

// Current gives the configuration in force, which is never nil.
func (l *Live) Current() *Config { return l.current.Load() }

// Set puts a configuration in force.
func (l *Live) Set(config *Config) { l.current.Store(config) }
