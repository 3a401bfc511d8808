package action

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-kit/log"
	"github.com/google/go-cmp/cmp"

	"github.com/mlnx-exporter/mlnx_exporter/config"
	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
	"github.com/mlnx-exporter/mlnx_exporter/internal/inventory"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
	"github.com/mlnx-exporter/mlnx_exporter/internal/sim"
)

// rig is an engine on simulated cards: sim0 and sim1 are one, sim2 and sim3 another. They start
// with DSCP trust and PFC on priority 3.
type rig struct {
	*Engine
	t       *testing.T
	machine *sim.Machine
	storage string
	// register adds a test's own kinds, at each start.
	register func(*Engine)
	// runner, if set, stands between the next start's engine and the simulated tools.
	runner func(host.Runner) host.Runner
}

var (
	careful = Caller{Actor: "test"}
	bold    = Caller{Actor: "test", Options: api.Options{AllowDisruption: true}}
)

func within(d time.Duration) Caller {
	by := bold
	by.ConfirmWithin = d
	return by
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withRig runs a test on faked time.
func withRig(t *testing.T, test func(*testing.T, *rig), options ...sim.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, machine: must(sim.New("healthy", append(options, sim.WithPorts(4))...)), storage: t.TempDir()}
		r.restart()
		defer func() { r.Close() }()
		test(t, r)
	})
}

func (r *rig) restart() {
	r.t.Helper()
	if r.Engine != nil {
		r.Close()
	}
	h := r.machine.Host()
	if r.runner != nil {
		h.Runner, r.runner = r.runner(h.Runner), nil
	}
	inv := inventory.New(h, mlx5.Selection{}, log.NewNopLogger())
	inv.Discover()
	r.Engine = New(inv, config.NewLive(&config.Config{}), r.storage)
	if r.register != nil {
		r.register(r.Engine)
	}
	if err := r.Open(); err != nil {
		r.t.Fatal(err)
	}
	synctest.Wait()
}

func parse[T any](text string) (value T) {
	must(0, json.Unmarshal([]byte(text), &value))
	return value
}

func (r *rig) port() nic.Port { return must(r.inventory.Find("sim0")).Port }

func (r *rig) settings() Settings { return must(ReadSettings(r.inventory.Driver, r.port())) }

func (r *rig) tryQoS(body string, by Caller) (api.Job, error) {
	return r.QoS.Submit(context.Background(), "sim0", parse[nic.QoS](body), by)
}

func (r *rig) setQoS(body string, by Caller, want api.State) api.Job {
	r.t.Helper()
	job, err := r.tryQoS(body, by)
	if err != nil || job.State != want {
		r.t.Fatalf("%s: got %+v, %v; want the state %s", body, job, err, want)
	}
	return job
}

// byHand changes sim0 behind the engine's back.
func (r *rig) byHand(body string) {
	driver := r.inventory.Driver
	must(0, driver.SetQoS(r.port(), must(parse[nic.QoS](body).Target(must(driver.QoS(r.port())), nic.Link{}))))
}

func (r *rig) requireState(id string, want api.State) api.Job {
	r.t.Helper()
	synctest.Wait()
	job := must(r.Job(id))
	if job.State != want {
		r.t.Fatalf("got %+v; want the state %s", job, want)
	}
	return job
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// withTools restarts the engine with the kinds that run firmware tools, and gives those of the latest start.
func (r *rig) withTools() *ToolActions {
	tools := new(ToolActions)
	r.register = func(e *Engine) {
		*tools = RegisterTools(e, inventory.NewHardware(e.inventory, inventory.HardwareOptions{Interval: time.Minute, Timeout: time.Minute}), true)
	}
	r.restart()
	return tools
}
