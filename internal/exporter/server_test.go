package exporter

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/internal/sim"
)

// pipes is a listener in memory. Its connections have no buffer, so a client that does not read blocks the server at once.
type pipes struct {
	accept chan net.Conn
	closed chan struct{}
	open   atomic.Int64
}

type countedConn struct {
	net.Conn
	open   *atomic.Int64
	closed atomic.Bool
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.Conn.Close()
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.accept:
		p.open.Add(1)
		return &countedConn{Conn: conn, open: &p.open}, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error   { close(p.closed); return nil }
func (p *pipes) Addr() net.Addr { return &net.UnixAddr{Name: "pipes"} }

func (p *pipes) send(t *testing.T, text string) net.Conn {
	client, server := net.Pipe()
	t.Cleanup(func() { client.Close() })
	p.accept <- server
	if text != "" {
		_, err := io.WriteString(client, text)
		must(t, err)
	}
	return client
}

func listenInMemory(t *testing.T, server *http.Server) *pipes {
	listener := &pipes{accept: make(chan net.Conn), closed: make(chan struct{})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener
}

const scrapeRequest = "GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n"

func answer(t *testing.T, conn net.Conn) (status int, body string) {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

func TestSlowClientsCannotStarveAScrape(t *testing.T) {
	for name, sent := range map[string]string{
		"silent":                "",
		"half a header":         "GET /metrics HTTP/1.1\r\nHo",
		"a body that is unsent": "GET /-/healthy HTTP/1.1\r\nHost: test\r\nContent-Length: 100\r\n\r\n",
		"never reads":           scrapeRequest,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := serveHost(t, simulated(t, sim.WithPorts(2)).Host(), "--collector.disable-defaults", "--collector.pcie")
				listener := listenInMemory(t, s.server)
				for range maxConnections + 20 {
					listener.send(t, sent)
					time.Sleep(time.Millisecond)
				}
				began := time.Now()
				if status, body := answer(t, listener.send(t, scrapeRequest)); status != http.StatusOK || !strings.Contains(body, "mlnx_devices 2") || time.Since(began) > 0 {
					t.Errorf("got %d after %v: %.100s", status, time.Since(began), body)
				}
				if open := listener.open.Load(); open != maxConnections {
					t.Errorf("%d connections are open, want %d", open, maxConnections)
				}
				time.Sleep(time.Minute)
				if open := listener.open.Load(); open != 1 {
					t.Errorf("%d connections are open after a minute, want only the scraper's", open)
				}
			})
		})
	}
}

func TestScrapesInFlightAreCapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		machine := simulated(t, sim.WithPorts(2))
		listener := listenInMemory(t, serveHost(t, machine.Host(), "--web.max-requests=1").server)
		release := machine.HangStats("sim0")
		first := listener.send(t, scrapeRequest)
		synctest.Wait()
		if status, body := answer(t, listener.send(t, scrapeRequest)); status != http.StatusServiceUnavailable || !strings.Contains(body, "--web.max-requests") {
			t.Errorf("the second scrape: %d %.100s", status, body)
		}
		release()
		if status, _ := answer(t, first); status != http.StatusOK {
			t.Errorf("the first scrape: %d", status)
		}
	})
}
