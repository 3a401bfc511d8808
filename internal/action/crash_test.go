package action

import (
	"fmt"
	"testing"

	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// crashAt leaves the journal and sim0 as an exporter does that dies before a DCB request of a job.
// It gives "" where the job has fewer requests.
func (r *rig) crashAt(step int, body string) (id string) {
	before := r.settings()
	job := r.setQoS(body, bold, api.Succeeded)
	open, _, err := r.lookUp(job.ID)
	must(0, err)
	must(r.Rollback(r.t.Context(), job.ID, bold))
	same(r.t, "the port before the crash", r.settings(), before)

	open.Job.State, open.Whole = api.Running, false
	must(0, r.journal.save(open))
	r.Close()
	r.machine.RefuseDCB(step)
	if r.inventory.Driver.SetQoS(r.port(), parse[transition[nic.QoS]](string(open.Saved)).After) == nil {
		return ""
	}
	return job.ID
}

func TestBuffersAfterACrashAtEachStep(t *testing.T) {
	for name, c := range map[string]struct{ first, body string }{
		"with memory to spare": {`{"buffer_size": [19872, 288000, 0, 0, 0, 0, 0, 0]}`, everyStep},
		"with none":            {`{"buffer_size": [19872, 2007648, 0, 0, 0, 0, 0, 0]}`, `{"prio_buffer": [0,0,0,2,0,0,0,0], "buffer_size": [19872, 0, 2007648, 0, 0, 0, 0, 0]}`},
	} {
		step := 0
		for crashed := true; crashed; {
			step++
			withRig(t, func(t *testing.T, r *rig) {
				r.byHand(c.first)
				before := r.settings()
				id := r.crashAt(step, c.body)
				if crashed = id != ""; crashed {
					r.restart()
					what := fmt.Sprint(name, ", step ", step)
					same(t, what+": conflicts", r.requireState(id, api.RolledBack).Conflicts, nil)
					same(t, what+": port", r.settings(), before)
				}
			})
		}
		if step < 3 {
			t.Errorf("%s: the job had only %d requests", name, step-1)
		}
	}
}

func TestAnUndoAfterACrashLeavesLaterBuffersAlone(t *testing.T) {
	for name, later := range map[string]string{
		"sizes": `{"buffer_size": [39744, 432000, 288000, 0, 0, 0, 0, 0]}`,
		"map":   `{"prio_buffer": [0,2,0,1,0,0,0,0]}`,
	} {
		withRig(t, func(t *testing.T, r *rig) {
			r.byHand(`{"buffer_size": [19872, 288000, 0, 0, 0, 0, 0, 0]}`)
			id := r.crashAt(2, `{"prio_buffer": [0,0,0,2,0,0,0,0], "buffer_size": [19872, 0, 288000, 0, 0, 0, 0, 0]}`)
			r.byHand(later)
			want := r.settings()
			r.restart()
			same(t, name+": it reports a conflict", len(r.requireState(id, api.RolledBack).Conflicts) > 0, true)
			same(t, name+": port", r.settings(), want)
		})
	}
}
