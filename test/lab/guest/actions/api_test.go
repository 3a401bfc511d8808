//go:build guest

// Package actions tests the write API against a real kernel, with curl as its client and dcb as the judge.
package actions

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/test/lab/guest"
)

const token = "only-for-the-lab"

// A service is an exporter with the write API on, which can be started again on the same journal.
type service struct {
	*guest.Exporter
	address, storage string
	flags            []string
}

func serve(t *testing.T, flags ...string) *service {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "config.yml")
	text := fmt.Sprintf("actions: {tokens: [{name: lab, sha256: %q, scopes: [read, qos, link, firmware, reset]}]}", config.HashToken(token))
	guest.Must(t, os.WriteFile(file, []byte(text), 0o600))
	s := &service{address: guest.FreeAddress(t), storage: filepath.Join(dir, "storage")}
	s.flags = append(flags, "--config.file="+file, "--storage.path="+s.storage, "--actions.listen-address="+s.address)
	s.start(t)
	return s
}

func (s *service) start(t *testing.T) {
	t.Helper()
	s.Exporter = guest.StartExporter(t, s.flags...)
	guest.Eventually(t, "the write API", func() bool { return strings.Contains(s.Output(t), s.address) })
}

func (s *service) killAndRestart(t *testing.T) {
	t.Helper()
	s.Stop(t, syscall.SIGKILL)
	s.start(t)
}

// curl gives the status, which is 0 where no answer came, and the body.
func (s *service) curl(method, path string, arguments ...string) (int, string) {
	output, _ := guest.Try("curl", append(arguments, "-s", "-X", method, "-H", "Authorization: Bearer "+token, "-w", "%{http_code}", s.address+api.Prefix+path)...)
	body := output[:max(0, len(output)-3)]
	status, _ := strconv.Atoi(output[len(body):])
	return status, body
}

func expect[T any](t *testing.T, s *service, status int, method, path string, arguments ...string) (answer T) {
	t.Helper()
	got, body := s.curl(method, path, arguments...)
	if got != status || json.Unmarshal([]byte(body), &answer) != nil {
		t.Fatalf("%s %s %v: status %d, want %d\n%s", method, path, arguments, got, status, body)
	}
	return answer
}

func (s *service) patch(t *testing.T, status int, path, body string) api.Job {
	t.Helper()
	return expect[api.Job](t, s, status, "PATCH", "/devices/"+path, "-d", body)
}

// settled gives the journal once no job is running.
func (s *service) settled(t *testing.T) (jobs []api.Job) {
	t.Helper()
	guest.Eventually(t, "the jobs to end", func() bool {
		jobs = expect[api.JobList](t, s, 200, "GET", "/jobs").Jobs
		return !slices.ContainsFunc(jobs, func(job api.Job) bool { return job.State == api.Running })
	})
	return jobs
}

func requireQoS(t *testing.T, port guest.Port, want guest.QoS, when string) {
	t.Helper()
	got := port.QoS(t)
	for _, table := range [][][2]int{got.DSCP, want.DSCP} {
		slices.SortFunc(table, func(a, b [2]int) int { return a[0] - b[0] })
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s, dcb shows (-want +got):\n%s", when, diff)
	}
}
