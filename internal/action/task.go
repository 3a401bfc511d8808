package action

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Task is a job as its Kind sees it. One goroutine uses it at a time.
type Task struct {
	// Port is the port that the request named, as it was when the step began.
	Port      nic.Port
	Inventory *inventory.Inventory
	// Config is the configuration that was in force when the job began.
	Config config.Actions
	// Lock is the card's lock, for tools to inherit. It is set where Traits.Tools is.
	Lock   host.Lock
	DryRun bool

	engine *Engine
	kind   *kind
	record record
	holder *holder
	hold   *inventory.Hold
	// unbroken says that the card has been held since before Apply, so whatever differs is this job's doing.
	unbroken bool
	// unread has the settings that Revertible has passed over because the card did not show them.
	unread []string
}

// WorkDir makes and gives the job's own folder, for backups and logs. It goes when the job
// leaves the journal. Plan has none.
func (t *Task) WorkDir() (string, error) {
	dir := t.engine.journal.workDir(t.record.Job.ID)
	return dir, os.MkdirAll(dir, privateDir)
}

// Note adds a line to the job's notes.
func (t *Task) Note(format string, args ...any) {
	t.record.Job.Notes = append(slices.Clip(t.record.Job.Notes), fmt.Sprintf(format, args...))
	t.engine.publish(t.record)
}

// Progress shows how far the job has come.
func (t *Task) Progress(stage string, percent int) {
	t.record.Job.Progress = &api.Progress{Stage: stage, Percent: percent}
	t.engine.publish(t.record)
}

// SameBoot says whether the host has not been rebooted since the job was planned.
func (t *Task) SameBoot() bool { return t.record.Boot == t.engine.boot }

// Revertible gives the settings that an undo restores, from a comparison of the job's values with the
// present ones. It leaves out those that have their old value again, and reports those that
// somebody has changed since as the job's conflicts. A setting that is not in the plan is left out too,
// and so is one that cannot be read, which fails the undo once the others are back.
func (t *Task) Revertible(present []nic.Comparison) []string {
	var settings []string
	for _, change := range t.record.Job.Changes {
		at := slices.IndexFunc(present, func(c nic.Comparison) bool { return c.Setting == change.Setting })
		switch {
		case at < 0 || present[at].Match == nic.Unknown:
			t.unread = append(t.unread, change.Setting)
		case present[at].From == change.From:
		case present[at].Match == nic.Same || t.unbroken:
			settings = append(settings, change.Setting)
		default:
			t.conflict(change.Setting, change.To, present[at].From)
		}
	}
	return settings
}

func (t *Task) conflict(setting, expected, found string) {
	t.record.Job.Conflicts = append(slices.Clip(t.record.Job.Conflicts), api.Conflict{Setting: setting, Expected: expected, Found: found})
}

// Changes gives the settings that differ, and refuses one that the port does not show.
func Changes(comparisons []nic.Comparison) ([]api.Change, error) {
	var changes []api.Change
	for _, c := range comparisons {
		switch c.Match {
		case nic.Unknown:
			return nil, nic.Invalid(c.Setting, "this port's driver or firmware does not show that setting, so it cannot be set")
		case nic.Differs:
			changes = append(changes, api.Change{Setting: c.Setting, From: c.From, To: c.To})
		}
	}
	return changes, nil
}

// ReadBack reports the settings that did not take the value that was written.
func ReadBack(comparisons []nic.Comparison) error {
	var faults []string
	for _, c := range comparisons {
		switch c.Match {
		case nic.Unknown:
			faults = append(faults, c.Setting+" cannot be read back")
		case nic.Differs:
			faults = append(faults, fmt.Sprintf("%s reads back as %s, not %s", c.Setting, c.From, c.To))
		}
	}
	const shown = 5
	if len(faults) > shown {
		faults = append(faults[:shown], fmt.Sprintf("and %d more", len(faults)-shown))
	}
	if len(faults) > 0 {
		return fmt.Errorf("the write was accepted, but %s", strings.Join(faults, "; "))
	}
	return nil
}

// cutOff says that the job or its undo stopped part of the way, so a setting may have a value between its two.
func (t *Task) cutOff() bool { return !t.record.Whole }

// claim has Revertible take settings for the job's own, whatever their values.
func claim(comparisons []nic.Comparison, settings ...string) {
	for i, c := range comparisons {
		if c.Match == nic.Differs && slices.Contains(settings, c.Setting) {
			comparisons[i].Match = nic.Same
		}
	}
}
