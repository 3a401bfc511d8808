// Package action changes ports and cards. Every write takes one path: validate, plan, journal
// the old state, apply, read back, and undo on failure. A Kind only says how to do each step.
package action

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// Kind is one sort of change. R is its request. S is all that the later steps need: it is
// journalled as JSON before Apply, and later versions must be able to read it.
//
// Only Plan's context ends with the request. A step that can hang sets its own timeout.
type Kind[R, S any] interface {
	// Plan reads the card and changes nothing. A *nic.FieldError or an *api.Problem is a refusal.
	Plan(ctx context.Context, task *Task, request R) (Plan, S, error)
	// Apply makes the change. It is not called for a plan without changes, and never twice.
	Apply(ctx context.Context, task *Task, saved S) error
	// Verify reads the change back. After a restart it also judges a job that cannot be undone.
	Verify(ctx context.Context, task *Task, saved S) error
}

// Undoer is a Kind whose changes can be undone.
type Undoer[S any] interface {
	// Undo restores the settings that Task.Revertible gives, and reads them back.
	// It may be called when nothing was applied, and again after a restart.
	Undo(ctx context.Context, task *Task, saved S) error
}

// Resumer is a Kind that cannot be undone and has work left when the exporter dies during Apply.
type Resumer[S any] interface {
	// Resume is called after the restart, once no tool holds the card any more, and before Verify.
	Resume(ctx context.Context, task *Task, saved S) error
}

// Follower is a Kind whose progress can be read from its work folder, by a restarted exporter too.
type Follower interface {
	// Progress is called whenever somebody looks at a running job. It gives nil where it cannot tell.
	Progress(workDir string) *api.Progress
}

// validator is a request that has rules of its own, which are checked before the card is taken.
type validator interface{ Validate() error }

// Traits says how the engine treats a Kind.
type Traits struct {
	// Name is the kind of its jobs.
	Name  string
	Scope config.Scope
	// Volatile marks settings that a boot clears, so that no undo reaches into a later boot.
	Volatile bool
	// Slow jobs are answered while they run, and the exporter's shutdown does not wait for them.
	Slow bool
	// Tools marks a Kind that runs firmware tools. Its tasks have the card's lock, in a dry run too.
	Tools bool
	// Refresh names the background sources that are read again before the job's outcome shows.
	Refresh []string
}

// Plan is what a request would do.
type Plan struct {
	// Changes is empty where the wanted state already holds.
	Changes []api.Change
	// Holds has the settings that were asked for and have their value already.
	Holds []api.Change
	// Disrupts has the ports whose traffic the change interrupts, and UndoDisrupts those whose traffic its undo does.
	Disrupts, UndoDisrupts []nic.Port
	// Irreversible marks a plan that cannot be undone although its Kind is an Undoer.
	Irreversible  bool
	ResetRequired bool
	Notes         []string
}

// step is a Kind's step on the state that the journal keeps.
type step func(ctx context.Context, task *Task) error

// kind is a Kind without its types. A step that it lacks is nil.
type kind struct {
	Traits
	apply, verify, undo, resume step
	follower                    Follower
}

// Action submits the jobs of one Kind.
type Action[R any] struct {
	engine *Engine
	kind   *kind
	plan   func(context.Context, *Task, R) (Plan, json.RawMessage, error)
}

// Register adds a Kind to an engine. Call it before the engine opens.
func Register[R, S any](engine *Engine, traits Traits, k Kind[R, S]) *Action[R] {
	erased := &kind{Traits: traits, apply: withSaved(k.Apply), verify: withSaved(k.Verify)}
	if undoer, ok := k.(Undoer[S]); ok {
		erased.undo = withSaved(undoer.Undo)
	}
	if resumer, ok := k.(Resumer[S]); ok {
		erased.resume = withSaved(resumer.Resume)
	}
	erased.follower, _ = k.(Follower)
	engine.kinds[traits.Name] = erased
	return &Action[R]{engine: engine, kind: erased, plan: func(ctx context.Context, task *Task, request R) (Plan, json.RawMessage, error) {
		plan, saved, err := k.Plan(ctx, task, request)
		if err != nil {
			return Plan{}, nil, err
		}
		data, err := json.Marshal(saved)
		return plan, data, err
	}}
}

// withSaved has every step work from the journalled form, so that a restart is no special case.
func withSaved[S any](typed func(context.Context, *Task, S) error) step {
	return func(ctx context.Context, task *Task) error {
		var saved S
		if err := json.Unmarshal(task.record.Saved, &saved); err != nil {
			return fmt.Errorf("the job's saved state: %w", err)
		}
		return typed(ctx, task, saved)
	}
}

// Scope is the scope that a token needs for the action.
func (a *Action[R]) Scope() config.Scope { return a.kind.Scope }

// Submit plans a change and, unless it is a dry run, makes it. An error is a refusal: nothing was
// changed. Otherwise the job's state tells the outcome; it is still running if it is slow or ctx ended.
func (a *Action[R]) Submit(ctx context.Context, device string, request R, by Caller) (api.Job, error) {
	if rules, ok := any(request).(validator); ok {
		if err := rules.Validate(); err != nil {
			return api.Job{}, err
		}
	}
	return a.engine.submit(ctx, a.kind, device, by, func(task *Task) (Plan, json.RawMessage, error) {
		return a.plan(ctx, task, request)
	})
}
