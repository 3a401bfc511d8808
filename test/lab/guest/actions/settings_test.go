//go:build guest

package actions

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mlnx-exporter/mlnx_exporter/internal/api"
	"github.com/mlnx-exporter/mlnx_exporter/internal/host/linux"
	"github.com/mlnx-exporter/mlnx_exporter/internal/mlx5"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
	"github.com/mlnx-exporter/mlnx_exporter/test/lab/guest"
)

const disruptQoS = "eth0/qos?allow_disruption=true"

func TestEachFieldIsReadBackByDCB(t *testing.T) {
	port := guest.Load(t)[0]
	s := serve(t)
	first := port.QoS(t)
	want := first
	var ids []string
	for _, step := range []struct {
		body   string
		change func()
	}{
		{`{"global_pause": {"tx": false}, "cable_length": 30}`, func() { want.TxPause, want.CableLength = false, 30 }},
		{`{"trust": "dscp", "dscp": {"30": 6}}`, func() {
			want.DSCP = nil
			for dscp := range 64 {
				want.DSCP = append(want.DSCP, [2]int{dscp, dscp / 8})
			}
			want.DSCP[30][1] = 6
		}},
		{`{"dscp": {"30": 5}, "max_rate": ["150M", "25.7G", "40.9G", 0, 0, 0, 0, 0]}`, func() {
			want.DSCP[30][1], want.MaxRate = 5, [8]uint64{100_000, 25_000_000, 40_000_000}
		}},
		{`{"prio_tc": [0,0,0,1,0,0,2,0], "tsa": ["ets","ets","strict","vendor","vendor","vendor","vendor","vendor"], "tc_bandwidth": [30,70,0,0,0,0,0,0]}`, func() {
			want.PriorityTC, want.Shares = [8]int{3: 1, 6: 2}, [8]int{30, 70}
			want.TSA[0], want.TSA[1], want.TSA[2] = "ets", "ets", "strict"
		}},
		// Buffer 2 is empty until now, and its new size is no multiple of the cell.
		{`{"pfc": [3], "prio_buffer": [0,0,0,2,0,0,0,0], "buffer_size": [20160,0,200000,0,0,0,0,0]}`, func() {
			want.PFC[3], want.RxPause, want.Buffer, want.BufferSize = true, false, [8]int{3: 2}, [8]int{20160, 0, 1388 * 144}
		}},
		{`{"pfc": [4], "prio_buffer": [0,0,0,0,1,0,0,0], "buffer_size": [20160,144000,0,0,0,0,0,0]}`, func() {
			want.PFC, want.Buffer, want.BufferSize = [8]bool{4: true}, [8]int{4: 1}, [8]int{20160, 144000}
		}},
		{`{"dcbx": "firmware"}`, func() { want.HostDCBX = false }},
		{`{"trust": "pcp"}`, func() { want.DSCP = first.DSCP }},
	} {
		ids = append(ids, s.patch(t, 200, disruptQoS, step.body).ID)
		step.change()
		requireQoS(t, port, want, "after "+step.body)

		writes := port.Get(t, "dcb_writes")
		if again := s.patch(t, 200, "eth0/qos", step.body); len(again.Changes) > 0 || port.Get(t, "dcb_writes") != writes {
			t.Errorf("%s a second time was not left alone: %+v", step.body, again.Changes)
		}
	}
	for i := range ids {
		job := expect[api.Job](t, s, 200, "POST", "/jobs/"+ids[len(ids)-1-i]+"/rollback?allow_disruption=true")
		if job.State != api.RolledBack || len(job.Conflicts) > 0 {
			t.Errorf("rollback: %+v", job)
		}
	}
	requireQoS(t, port, first, "after every rollback")
}

func TestSettingsOutsideDCB(t *testing.T) {
	port := guest.Load(t)[0]
	s := serve(t)
	s.patch(t, 200, "eth0/qos", `{"stall_timeout_ms": 500}`)
	s.patch(t, 200, "mlx5_0/ecn", `{"np": {"cnp_dscp": 40}, "rp": {"rpg_ai_rate": 10}}`)
	if got := s.Scrape(t).Select("mlnx_ecn_parameter", "device", "eth0", "parameter", "cnp_dscp"); len(got) != 1 || got[0].Value != 40 {
		t.Errorf("the very next scrape has %v", got)
	}
	s.patch(t, 200, "eth0/link?allow_disruption=true", `{"up": false, "mtu": 9000}`)

	if got := guest.Do(t, "ethtool --get-tunable eth0 pfc-prevention-tout"); !strings.HasSuffix(strings.TrimSpace(got), " 500") {
		t.Errorf("ethtool says %q", got)
	}
	for file, want := range map[string]string{
		"kernel/debug/mlx5/" + port.PCI + "/cc_params/np_cnp_dscp": "40",
		"kernel/debug/mlx5/" + port.PCI + "/cc_params/rp_ai_rate":  "10",
		"class/net/eth0/mtu":   "9000",
		"class/net/eth0/flags": "0x1002",
	} {
		if got := guest.ReadFile(t, "/sys/"+file); got != want {
			t.Errorf("%s holds %s, want %s", file, got, want)
		}
	}
}

// The stand-in has no verbs, so RDMA-CM does not know it. Soft RoCE takes its place, below the API.
func TestToSReachesConfigfs(t *testing.T) {
	device, _ := guest.Load(t)[0].SoftRoCE(t)
	guest.Do(t, "mount -t configfs none /sys/kernel/config")
	driver := mlx5.New(linux.New(linux.Paths{Sys: "/sys", Proc: "/proc"}))
	guest.Must(t, driver.SetQoS(nic.Port{RDMADevice: device, RDMAPort: 1}, nic.QoS{ToS: new(106)}))
	dir := "/sys/kernel/config/rdma_cm/" + device
	if got := guest.ReadFile(t, dir+"/ports/1/default_roce_tos"); got != "106" {
		t.Errorf("default_roce_tos holds %s", got)
	}
	guest.Do(t, "rmdir "+dir)
}

// manySteps takes four DCB requests: ETS, rate limits, PFC and the DSCP table. It also turns global pause off.
const manySteps = `{"prio_tc": [0,0,0,1,0,0,2,0], "max_rate": ["10G",0,0,0,0,0,0,0], "pfc": [3], "trust": "dscp"}`

func TestAFailedStepLeavesThePortAsItWas(t *testing.T) {
	port := guest.Load(t)[0]
	s := serve(t)
	first := port.QoS(t)
	for complaint, fault := range map[string]func(testing.TB, int){"the driver refused": port.RefuseStep, "reads back as": port.IgnoreStep} {
		// Step 3 is PFC, and step 30 is in the middle of the DSCP table.
		for _, step := range []int{3, 30} {
			fault(t, step)
			job := s.patch(t, 500, disruptQoS, manySteps)
			if job.State != api.Failed || !strings.Contains(job.Error, complaint) {
				t.Errorf("step %d: state %s, error %q; want failed, with %q", step, job.State, job.Error, complaint)
			}
			requireQoS(t, port, first, fmt.Sprint("after a fault in step ", step))
		}
	}
}

func TestTheDefaultRouteNeedsAnOptIn(t *testing.T) {
	guest.Load(t)
	guest.Do(t, "ip route add default dev eth1")
	s := serve(t)
	problem := expect[api.Problem](t, s, 409, "PATCH", "/devices/"+disruptQoS, "-d", `{"pfc": [3]}`)
	if problem.Type != api.ReasonDefaultRoute {
		t.Errorf("got %+v", problem)
	}
	s.patch(t, 200, "eth2/qos?allow_disruption=true", `{"pfc": [3]}`)
}
