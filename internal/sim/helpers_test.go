package sim

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

const (
	faulty    = "sim2"
	faultyPCI = "0000:3a:00.0"
)

// bench is a machine under test, whose helpers end the test on an error.
type bench struct {
	*Machine
	t *testing.T
	h host.Host
}

func start(t *testing.T, scenario string, options ...Option) bench {
	t.Helper()
	m, err := New(scenario, options...)
	if err != nil {
		t.Fatal(err)
	}
	return bench{m, t, m.Host()}
}

func (b bench) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) file(path string) string {
	b.t.Helper()
	data, err := b.h.Sys.ReadFile(path)
	b.check(err)
	return strings.TrimSuffix(string(data), "\n")
}

func (b bench) statNames(device string) []string {
	b.t.Helper()
	count, err := b.h.Ethtool.StatCount(device)
	b.check(err)
	raw := make([]byte, count*host.StatNameLen)
	b.check(b.h.Ethtool.StatNames(device, raw))
	names := make([]string, count)
	for i := range names {
		names[i] = unix.ByteSliceToString(raw[i*host.StatNameLen:][:host.StatNameLen])
	}
	return names
}

// counters has a port's ethtool counters, and those of its RDMA device under their path.
func (b bench) counters(device string) map[string]uint64 {
	b.t.Helper()
	names := b.statNames(device)
	values := make([]uint64, len(names))
	b.check(b.h.Ethtool.StatValues(device, values))
	all := map[string]uint64{}
	for i, name := range names {
		all[name] = values[i]
	}
	dir := "class/infiniband/mlx5_" + strings.TrimPrefix(device, "sim") + "/ports/1/"
	for _, folder := range []string{"counters", "hw_counters"} {
		files, err := b.h.Sys.ReadDir(dir + folder)
		b.check(err)
		for _, file := range files {
			all[folder+"/"+file], err = strconv.ParseUint(b.file(dir+folder+"/"+file), 10, 64)
			b.check(err)
		}
	}
	return all
}

// sample gives what each counter gains in the next second.
func (b bench) sample(device string) map[string]float64 {
	b.t.Helper()
	before := b.counters(device)
	time.Sleep(time.Second)
	gains := map[string]float64{}
	for name, value := range b.counters(device) {
		gains[name] = float64(value - before[name])
	}
	return gains
}

func (b bench) run(program string, args ...string) (output string, exitCode int) {
	b.t.Helper()
	result, err := b.h.Runner.Run(b.t.Context(), host.Command{Program: program, Args: args})
	b.check(err)
	return string(result.Stdout) + string(result.Stderr), result.ExitCode
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }
