package exporter

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"

	"github.com/mlnx-exporter/mlnx_exporter/internal/listener"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
)

// scrapeHandler serves the metrics, compressed if the scraper takes that.
func (e *Exporter) scrapeHandler() (http.Handler, error) {
	// promhttp's own gzip costs more than all the rest of a scrape.
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	if err != nil {
		return nil, err
	}
	collecting := make(chan struct{}, e.flags.maxRequests)
	compressed := compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { e.serveMetrics(w, r, collecting) }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			compressed(w, r)
			return
		}
		// A compressor is far larger than its output, so it is not kept waiting for a slow scraper.
		held := &heldResponse{ResponseWriter: w}
		compressed(held, r)
		_, _ = held.body.WriteTo(w)
	}), nil
}

// heldResponse keeps the body in memory.
type heldResponse struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (h *heldResponse) Write(data []byte) (int, error) { return h.body.Write(data) }

// serveMetrics has a place in collecting only while it collects, so a scraper that reads slowly keeps no other out.
func (e *Exporter) serveMetrics(w http.ResponseWriter, r *http.Request, collecting chan struct{}) {
	query := r.URL.Query()
	only := query["collect[]"]
	if err := e.collectors.Check(only); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case collecting <- struct{}{}:
	default:
		http.Error(w, fmt.Sprintf("%d scrapes are in flight, the most that --web.max-requests allows.", cap(collecting)), http.StatusServiceUnavailable)
		return
	}
	release := listener.Keep(r)
	batch := e.collectors.Scrape(r.Context(), scrapeTimeout(e.flags.timeout, r.Header), only)
	release()
	<-collecting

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
