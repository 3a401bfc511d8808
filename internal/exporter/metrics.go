package exporter

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
)

// Handler gives the routes of the metrics listener. None of them changes anything.
func (e *Exporter) Handler() (http.Handler, error) {
	// promhttp's own gzip costs more than all the rest of a scrape.
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	if err != nil {
		return nil, err
	}
	landing, err := web.NewLandingPage(web.LandingConfig{
		Name:        Program,
		Description: "Prometheus exporter for ConnectX NICs. Source: " + string(e.inventory.Host.Source),
		Version:     version.Info(),
		Profiling:   "false",
		Links:       []web.LandingLinks{{Address: e.flags.telemetryPath, Text: "Metrics"}},
	})
	if err != nil {
		return nil, err
	}
	routes := map[string]http.Handler{
		"/":          landing,
		"/-/healthy": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "Healthy") }),
		"/-/ready":   http.HandlerFunc(e.serveReady),
	}
	routes[e.flags.telemetryPath] = compress(http.HandlerFunc(e.serveMetrics))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch route := routes[r.URL.Path]; {
		case route == nil:
			http.NotFound(w, r)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "This listener only reads.", http.StatusMethodNotAllowed)
		default:
			route.ServeHTTP(w, r)
		}
	}), nil
}

func (e *Exporter) serveReady(w http.ResponseWriter, _ *http.Request) {
	if !e.inventory.Ready() {
		http.Error(w, "Not every background source has been tried yet.", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "Ready")
}

func (e *Exporter) serveMetrics(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	only := query["collect[]"]
	if err := e.collectors.Check(only); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	batch := e.collectors.Scrape(r.Context(), scrapeTimeout(e.flags.timeout, r.Header), only)
	if format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...); format.FormatType() == expfmt.TypeTextPlain && !query.Has("name[]") {
		w.Header().Set("Content-Type", string(format))
		w.Header().Add("Vary", "Accept")
		e.writeText(w, batch)
		return
	}
	gatherer := prometheus.NewMultiTRegistry(batch, prometheus.ToTransactionalGatherer(e.registry))
	promhttp.HandlerForTransactional(gatherer, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, DisableCompression: true,
	}).ServeHTTP(w, r)
}

var textBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 32<<10) }}

// writeText serves the format that Prometheus takes by default. Only a scraper that has gone can make it fail.
func (e *Exporter) writeText(w io.Writer, batch metric.Batch) {
	buffer := textBuffers.Get().(*bufio.Writer)
	defer textBuffers.Put(buffer)
	buffer.Reset(w)
	defer buffer.Reset(nil)

	batch.WriteText(buffer)
	// Gather gives all that it could read even when it fails.
	own, _ := e.registry.Gather()
	for _, family := range own {
		_, _ = expfmt.MetricFamilyToText(buffer, family)
	}
	_ = buffer.Flush()
}

// scrapeTimeout cuts the timeout so that the answer is sent before Prometheus gives up.
func scrapeTimeout(configured time.Duration, header http.Header) time.Duration {
	seconds, err := strconv.ParseFloat(header.Get("X-Prometheus-Scrape-Timeout-Seconds"), 64)
	if err != nil || !(seconds > 0) {
		return configured
	}
	// Half a second is left for encoding and sending, or a quarter of a very short timeout.
	return time.Duration(min(configured.Seconds(), seconds-min(0.5, seconds/4)) * float64(time.Second))
}
