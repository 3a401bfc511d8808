// Package logging makes the logger that writes every log line, and keeps repeated failures out of it.
package logging

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	sloggokit "github.com/tjhop/slog-gokit"
)

// Levels and Formats list what New accepts.
var (
	Levels  = []string{"debug", "info", "warn", "error"}
	Formats = []string{"logfmt", "json"}
)

// New makes a logger that drops lines below the level.
func New(w io.Writer, lowest, format string) log.Logger {
	logger := log.NewLogfmtLogger(log.NewSyncWriter(w))
	if format == "json" {
		logger = log.NewJSONLogger(log.NewSyncWriter(w))
	}
	logger = level.NewFilter(logger, level.Allow(level.ParseDefault(lowest, level.InfoValue())))
	return log.With(logger, "ts", log.DefaultTimestampUTC)
}

// Slog adapts the logger for libraries that want slog.
func Slog(logger log.Logger) *slog.Logger {
	return slog.New(unstamped{sloggokit.NewGoKitHandler(logger, slog.LevelDebug)})
}

// unstamped leaves out slog's time and caller, so that every line has the same fields.
type unstamped struct{ slog.Handler }

func (h unstamped) Handle(ctx context.Context, record slog.Record) error {
	record.Time, record.PC = time.Time{}, 0
	return h.Handler.Handle(ctx, record)
}

// quiet is how long a failure must stay away before it is news again.
const quiet = 15 * time.Minute

// Repeats tells a new failure from one that goes on, or comes and goes. The zero value is ready.
type Repeats struct {
	mu   sync.Mutex
	seen map[string]time.Time
}

// IsNew notes that the failure named by key has happened, and says whether it should be logged.
func (r *Repeats) IsNew(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if last, ok := r.seen[key]; ok && now.Sub(last) < quiet {
		r.seen[key] = now
		return false
	}
	if r.seen == nil {
		r.seen = map[string]time.Time{}
	}
	for old, last := range r.seen {
		if now.Sub(last) >= quiet {
			delete(r.seen, old)
		}
	}
	r.seen[key] = now
	return true
}
