package exporter

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// maxConnections bounds one listener's sockets, and so its goroutines and buffers.
	maxConnections = 256
	headerTimeout  = 10 * time.Second
	// idleTimeout is above any usual scrape interval, so that Prometheus keeps its connection.
	idleTimeout = 5 * time.Minute
	// shutdownGrace is how long requests in flight get to finish.
	shutdownGrace = 5 * time.Second
)

// newServer makes a server that slow and idle clients cannot fill up.
func newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    64 << 10,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: 8},
		ConnState:         (&connections{open: map[net.Conn]connection{}}).track,
	}
}

// connections makes room for a new client by closing the stalest connection. Turning
// the new one away instead would let anybody who opens enough sockets stop the scrapes.
type connections struct {
	mu   sync.Mutex
	open map[net.Conn]connection
}

type connection struct {
	active bool
	since  time.Time
}

// staleness counts a request in progress as younger than it is: a waiting connection is cheaper to lose.
func (c connection) staleness(now time.Time) time.Duration {
	const favour = 16
	if c.active {
		return now.Sub(c.since) / favour
	}
	return now.Sub(c.since)
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	_, known := c.open[conn]
	switch {
	case state == http.StateClosed || state == http.StateHijacked:
		delete(c.open, conn)
	case state == http.StateNew && len(c.open) >= maxConnections:
		c.closeStalest(now)
		fallthrough
	case state == http.StateNew || known:
		c.open[conn] = connection{active: state == http.StateActive, since: now}
	}
}

func (c *connections) closeStalest(now time.Time) {
	var stalest net.Conn
	for conn, state := range c.open {
		if stalest == nil || state.staleness(now) > c.open[stalest].staleness(now) {
			stalest = conn
		}
	}
	delete(c.open, stalest)
	// Closing the TLS layer would first wait to send an alert.
	if secure, ok := stalest.(*tls.Conn); ok {
		stalest = secure.NetConn()
	}
	_ = stalest.Close()
}

// serve calls listen, which serves with server, and shuts the server down when ctx ends.
func serve(ctx context.Context, server *http.Server, listen func() error) error {
	failed := make(chan error, 1)
	go func() { failed <- listen() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
