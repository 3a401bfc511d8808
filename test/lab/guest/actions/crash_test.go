//go:build guest

package actions

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/test/lab/guest"
)

// dieAt sends a request to an exporter that is killed at a step of it, and starts the exporter again.
func (s *service) dieAt(t *testing.T, step int, method, path string, arguments ...string) []api.Job {
	t.Helper()
	killAt(t, s.Pid, step)
	if status, body := s.curl(method, path, arguments...); status != 0 {
		t.Fatalf("the exporter outlived step %d, and answered %d: %s", step, status, body)
	}
	s.killAndRestart(t)
	jobs := s.settled(t)
	files, err := os.ReadDir(filepath.Join(s.storage, "jobs"))
	guest.Must(t, err)
	if len(files) != len(jobs) {
		t.Fatalf("after step %d the journal has %d jobs in the files %v", step, len(jobs), files)
	}
	return jobs
}

func TestKilledAtEachStep(t *testing.T) {
	port := guest.Load(t)[0]
	s := serve(t, "--collector.disable-defaults")
	first := port.QoS(t)

	// The journal, four DCB requests, and the journal again. At the first step there is no job yet.
	for step := 1; step <= 6; step++ {
		jobs := s.dieAt(t, step, "PATCH", "/devices/"+disruptQoS, "-d", manySteps)
		if len(jobs) != step-1 || step > 1 && jobs[0].State != api.RolledBack {
			t.Fatalf("after step %d: %+v", step, jobs)
		}
		requireQoS(t, port, first, "after a kill at step "+strconv.Itoa(step))
	}
	// A rollback has the same steps: here it dies half way, and with only the journal left to write.
	for _, step := range []int{4, 6} {
		job := s.patch(t, 200, disruptQoS, manySteps)
		if jobs := s.dieAt(t, step, "POST", "/jobs/"+job.ID+"/rollback?allow_disruption=true"); jobs[0].State != api.RolledBack || len(jobs[0].Conflicts) > 0 {
			t.Fatalf("after step %d of a rollback: %+v", step, jobs[0])
		}
		requireQoS(t, port, first, "after a kill at a rollback's step "+strconv.Itoa(step))
	}
}

func TestAnUnconfirmedChangeIsUndoneButNotOverALaterOne(t *testing.T) {
	port := guest.Load(t)[0]
	s := serve(t, "--collector.disable-defaults")
	want := port.QoS(t)
	job := s.patch(t, 202, "eth0/qos?confirm_within=3s", `{"cable_length": 30, "prio_tc": [0,0,0,1,0,0,2,0]}`)
	guest.Must(t, s.Kill())
	guest.Do(t, "dcb pfc set dev eth0 delay 50")
	s.killAndRestart(t)
	guest.Eventually(t, "the undo", func() bool {
		job = expect[api.Job](t, s, 200, "GET", "/jobs/"+job.ID)
		return !job.State.Open()
	})
	conflict := api.Conflict{Setting: "cable_length", Expected: "30", Found: "50"}
	if job.State != api.RolledBack || len(job.Conflicts) != 1 || job.Conflicts[0] != conflict {
		t.Errorf("got %+v", job)
	}
	want.CableLength = 50
	requireQoS(t, port, want, "after the undo")
}
