package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
	"github.com/mlnx-exporter/mlnx_exporter/internal/sim"
)

const longCable = `{"cable_length": 30}`

func (r *rig) cable() int { return *r.settings().QoS.CableLength }

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v; want one with %q", err, text)
	}
}

func TestConfirmation(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(r *rig, id string)
		state     api.State
		cable     int
	}{
		"none":            {func(*rig, string) {}, api.RolledBack, 7},
		"in time":         {func(r *rig, id string) { must(r.Confirm(r.t.Context(), id, careful)) }, api.Succeeded, 30},
		"rolled back":     {func(r *rig, id string) { must(r.Rollback(r.t.Context(), id, careful)) }, api.RolledBack, 7},
		"none, restarted": {func(r *rig, _ string) { r.restart() }, api.RolledBack, 7},
		"after a restart": {func(r *rig, id string) { r.restart(); must(r.Confirm(r.t.Context(), id, careful)) }, api.Succeeded, 30},
		"the undo fails":  {func(r *rig, _ string) { r.machine.RefuseDCB(1) }, api.RollbackFailed, 30},
		"the same value in another boot": {func(r *rig, _ string) {
			r.machine = must(sim.New("healthy"))
			r.restart()
			r.byHand(longCable)
		}, api.RolledBack, 30},
		"another card in the slot": {func(r *rig, _ string) {
			r.machine = must(sim.New("healthy", sim.WithSeed(9)))
			r.restart()
			r.byHand(longCable)
			time.Sleep(portPatience)
		}, api.Interrupted, 30},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				job := r.setQoS(longCable, within(time.Minute), api.AwaitingConfirmation)
				time.Sleep(59 * time.Second)
				same(t, "cable while it waits", r.cable(), 30)
				c.meanwhile(r, job.ID)
				time.Sleep(time.Second)
				r.requireState(job.ID, c.state)
				same(t, "cable", r.cable(), c.cable)
				_, err := r.Confirm(t.Context(), job.ID, careful)
				same(t, "a late confirmation is taken", err == nil, c.state == api.Succeeded)
				r.restart()
				r.requireState(job.ID, c.state)
				r.setQoS(`{"cable_length": 5}`, careful, api.Succeeded)
			})
		})
	}
}

func TestOneWriteAtATimeOnACard(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		polled := false
		go func() {
			_ = r.inventory.WithCard(t.Context(), r.port().Card, func(host.Lock) error {
				time.Sleep(5 * time.Second)
				polled = r.cable() == 7
				return nil
			})
		}()
		synctest.Wait()
		job := r.setQoS(longCable, within(time.Minute), api.AwaitingConfirmation)
		same(t, "the poll was waited for", polled, true)

		for range 2 {
			_, err := r.ECN.Submit(t.Context(), "sim1", nic.ECN{}, careful)
			wantError(t, err, "held by job "+job.ID)
			same(t, "reason", api.ReasonOf(err), api.ReasonBusy)
			same(t, "a poller is kept off", errors.Is(r.inventory.WithCard(t.Context(), job.Card, nil), nic.ErrBusy), true)
			must(r.ECN.Submit(t.Context(), "sim2", nic.ECN{}, careful))
			r.restart()
		}
	})
}

func TestDefaultRoute(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.machine.SetDefaultRoute("sim1")
		_, err := r.tryQoS(`{"pfc": [4]}`, bold)
		same(t, "on the card's other port", api.ReasonOf(err), api.ReasonDefaultRoute)
		r.setQoS(longCable, careful, api.Succeeded)
		r.config.Set(&config.Config{Actions: config.Actions{AllowDefaultRoute: true}})
		r.setQoS(`{"pfc": [4]}`, bold, api.Succeeded)
	})
}

func TestOverrideOfEnforcement(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.Guard = func(nic.Port, string, []api.Change) error { return errors.New("enforced") }
		_, err := r.tryQoS(longCable, careful)
		same(t, "reason", api.ReasonOf(err), api.ReasonEnforced)
		own := r.setQoS(`{"cable_length": 5}`, Caller{Actor: config.Enforcer}, api.Succeeded)
		_, err = r.Rollback(t.Context(), own.ID, careful)
		same(t, "reason for a rollback", api.ReasonOf(err), api.ReasonEnforced)

		overriding := Caller{Options: api.Options{OverrideFor: time.Hour}}
		r.machine.RefuseDCB(1)
		r.setQoS(longCable, overriding, api.Failed)
		job := r.setQoS(longCable, overriding, api.Succeeded)
		r.restart()
		same(t, "overrides", r.Overrides(), []api.Job{job})
		time.Sleep(time.Hour)
		same(t, "overrides an hour later", len(r.Overrides()), 0)
	})
}

// slowKind is a Kind that cannot be undone. It holds the card for a minute, whatever becomes of the engine.
type slowKind struct {
	flashed *bool
	works   bool
}

func (slowKind) Plan(context.Context, *Task, struct{}) (Plan, struct{}, error) {
	return Plan{Changes: []api.Change{{Setting: "version", From: "1", To: "2"}}}, struct{}{}, nil
}

func (b slowKind) Apply(context.Context, *Task, struct{}) error {
	time.Sleep(time.Minute)
	*b.flashed = b.works
	return nil
}

func (b slowKind) Verify(context.Context, *Task, struct{}) error {
	if !*b.flashed {
		return errors.New("flash has the old version")
	}
	return nil
}

func (slowKind) Progress(string) *api.Progress { return &api.Progress{Stage: "writing", Percent: 40} }

func TestARestartPicksUpASlowJob(t *testing.T) {
	for works, want := range map[bool]api.State{true: api.Succeeded, false: api.Interrupted} {
		withRig(t, func(t *testing.T, r *rig) {
			var act *Action[struct{}]
			kind := slowKind{flashed: new(false), works: works}
			r.register = func(e *Engine) { act = Register(e, Traits{Name: "burn", Slow: true, Tools: true}, kind) }
			r.restart()
			_, err := act.Submit(t.Context(), "sim0", struct{}{}, within(time.Minute))
			wantError(t, err, "cannot be undone")

			request, hangUp := context.WithCancel(t.Context())
			job := must(act.Submit(request, "sim0", struct{}{}, careful))
			hangUp()
			r.restart()
			time.Sleep(50 * time.Second)
			same(t, "progress", r.requireState(job.ID, api.Running).Progress, &api.Progress{Stage: "writing", Percent: 40})
			_, err = r.tryQoS(longCable, careful)
			same(t, "another write", api.ReasonOf(err), api.ReasonBusy)
			time.Sleep(20 * time.Second)
			r.requireState(job.ID, want)
			_, err = r.Rollback(t.Context(), job.ID, bold)
			wantError(t, err, "cannot be undone")
		})
	}
}

// breakJournal makes every write of the journal fail, for root too.
func (r *rig) breakJournal() (mend func()) {
	jobs := r.journal.jobsDir()
	must(0, os.Rename(jobs, jobs+".away"))
	return func() { must(0, os.Rename(jobs+".away", jobs)) }
}

func TestWithoutAJournalNothingChangesButAnUndoRuns(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		job := r.setQoS(longCable, within(time.Minute), api.AwaitingConfirmation)
		mend := r.breakJournal()
		_, err := r.Confirm(t.Context(), job.ID, careful)
		wantError(t, err, "journal cannot be written")
		time.Sleep(time.Minute)
		r.requireState(job.ID, api.RolledBack)
		_, err = r.tryQoS(longCable, careful)
		wantError(t, err, "journal cannot be written")
		same(t, "cable", r.cable(), 7)

		mend()
		r.setQoS(longCable, careful, api.Succeeded)
		records, _, err := r.journal.load()
		must(0, err)
		same(t, "the first job on the disk", records[0].Job.State, api.RolledBack)
	})
}

func TestTheJournalIsBounded(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		open := r.setQoS(longCable, within(time.Hour), api.AwaitingConfirmation)
		submit := func(body string) api.Job {
			return must(r.QoS.Submit(t.Context(), "sim2", parse[nic.QoS](body), careful))
		}
		oldest, idle := submit(longCable), submit(longCable)
		must(0, os.MkdirAll(r.journal.workDir(oldest.ID), privateDir))
		for i := range maxJobs - 3 {
			r.publish(record{Job: api.Job{ID: fmt.Sprint(i), State: api.Succeeded, Changes: oldest.Changes}})
		}
		for _, gone := range []api.Job{idle, oldest} {
			submit(longCable)
			_, err := r.Job(gone.ID)
			wantError(t, err, "there is no job")
			same(t, "its files", must(filepath.Glob(r.Dir()+"/*/"+gone.ID+"*")), nil)
		}
		same(t, "jobs", len(r.Jobs()), maxJobs)
		r.requireState(open.ID, api.AwaitingConfirmation)
	})
}

func TestRenewedOverridesDoNotFillTheJournal(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		longest := r.setQoS(longCable, Caller{Options: api.Options{OverrideFor: maxOverrideFor}}, api.Succeeded)
		for i := range maxJobs + 10 {
			renewed := longest
			renewed.ID, renewed.OverrideUntil = fmt.Sprint(i), time.Now().Add(time.Hour)
			r.publish(record{Job: renewed, Boot: r.boot})
		}
		r.setQoS(longCable, careful, api.Succeeded)
		same(t, "jobs", len(r.Jobs()), maxJobs)
		r.requireState(longest.ID, api.Succeeded)
	})
}

func TestTheFolder(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		job := r.setQoS(longCable, careful, api.Succeeded)
		wantError(t, New(r.inventory, r.config, r.storage).Open(), "another exporter uses")

		whole := must(os.ReadFile(r.journal.path(job.ID)))
		for _, name := range []string{"." + job.ID + ".json123", "torn.json"} {
			must(0, os.WriteFile(filepath.Join(r.journal.jobsDir(), name), whole[:len(whole)/2], privateFile))
		}
		r.restart()
		same(t, "jobs", r.Jobs(), []api.Job{job})
		same(t, "files", must(filepath.Glob(r.journal.jobsDir()+"/*")), []string{r.journal.path(job.ID), r.journal.path("torn") + ".damaged"})

		r.Close()
		must(0, os.WriteFile(filepath.Join(r.Dir(), "version"), []byte("2\n"), privateFile))
		wantError(t, New(r.inventory, r.config, r.storage).Open(), `has format "2"`)
	})
}

func TestADemosJournalIsNotReplayedOnRealCards(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		job := r.setQoS(longCable, within(time.Minute), api.AwaitingConfirmation)
		r.Close()
		r.inventory.Host.Source = host.Live
		// The second is the demo's own folder, as if it had been copied.
		for storage, jobs := range map[string]int{r.storage: 0, r.Dir(): 1} {
			r.Engine = New(r.inventory, r.config, storage)
			must(0, r.Open())
			time.Sleep(time.Hour)
			if same(t, "jobs", len(r.Jobs()), jobs); jobs > 0 {
				r.requireState(job.ID, api.Interrupted)
			}
			same(t, "cable", r.cable(), 30)
			r.Close()
		}
	})
}

func TestASnapshotRefusesWrites(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.Close()
		r.inventory.Host.Source = host.Snapshot
		r.Engine = New(r.inventory, r.config, t.TempDir())
		_, err := r.tryQoS(longCable, careful)
		wantError(t, err, "a snapshot cannot be changed")
		same(t, "files", len(must(os.ReadDir(r.Dir()))), 0)
	})
}

// Never change testdata/format-1: it stands for the folders that released versions have left on hosts.
func TestFormat1IsOpenedAndUndone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.Close()
		before := r.settings()
		r.byHand(`{"pfc": [4], "dscp": {"26": 4}}`)
		must(0, r.inventory.Driver.SetECN(r.port(), parse[nic.ECN](`{"np": {"cnp_dscp": 40}}`)))
		r.storage = t.TempDir()
		must(0, os.CopyFS(filepath.Join(r.storage, "demo"), os.DirFS("testdata/format-1")))
		for _, path := range must(filepath.Glob(r.storage + "/demo/jobs/*")) {
			must(0, os.WriteFile(path, []byte(strings.ReplaceAll(string(must(os.ReadFile(path))), "THIS-BOOT", r.boot)), privateFile))
		}
		r.restart()
		r.requireState("20000101-000000-qosjob", api.RolledBack)
		same(t, "rollback", must(r.Rollback(t.Context(), "20000101-000000-ecnjob", careful)).State, api.RolledBack)
		same(t, "port", r.settings(), before)
	})
}

func TestAnOpenJobShowsWhileItsCardIsAway(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.setQoS(`{"pfc": [4]}`, within(time.Minute), api.AwaitingConfirmation)
		r.machine.Unplug("sim0")
		r.inventory.Discover()
		shown := map[string]float64{}
		for _, s := range r.samples() {
			if s.desc == inProgress && s.labels[0] <= "0000:1a:00.1" {
				shown[s.labels[1]] += s.value
			}
		}
		same(t, "jobs in progress", shown, map[string]float64{"sim0": 1, "sim1": 0})
	})
}

func TestMetrics(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		values := func() map[string]float64 {
			found := map[string]float64{}
			for _, s := range r.samples() {
				if s.labels[1] == "sim0" && (len(s.labels) == 2 || s.labels[2] == api.KindQoS) {
					found[strings.Join(append([]string{s.desc.Name}, s.labels[2:]...), " ")] = s.value
				}
			}
			return found
		}
		want := map[string]float64{"mlnx_action_in_progress qos": 0, "mlnx_actions_total qos failed": 0, "mlnx_actions_total qos rollback_failed": 0}
		same(t, "at first", values(), want)
		r.setQoS(`{"pfc": [4]}`, within(time.Minute), api.AwaitingConfirmation)
		want["mlnx_action_in_progress qos"], want["mlnx_action_last_disruption_timestamp_seconds"] = 1, float64(time.Now().Unix())
		r.restart()
		same(t, "while the job is open", values(), want)

		r.machine.RefuseDCB(1)
		time.Sleep(time.Minute)
		synctest.Wait()
		want["mlnx_action_in_progress qos"], want["mlnx_actions_total qos rollback_failed"] = 0, 1
		want["mlnx_action_last_disruption_timestamp_seconds"] += 60
		same(t, "after an undo that failed", values(), want)
	})
}
