package switches

import (
	"strings"
	"testing"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

func TestH3C(t *testing.T) {
	for name, c := range map[string]struct {
		qos              nic.QoS
		commands, caveat string
	}{
		"two priorities": {
			nic.QoS{Trust: nic.TrustDSCP, PFC: new(nic.Priorities(1<<3 | 1<<4)), DSCP: map[int]int{26: 3, 30: 6}},
			"interface HGE1/0/1| qos trust dscp| priority-flow-control enable| priority-flow-control no-drop dot1p 3,4",
			"must also send DSCP 30 to priority 6",
		},
		"no PFC": {nic.QoS{Trust: nic.TrustDSCP, PFC: new(nic.Priorities(0))}, "interface HGE1/0/1| qos trust dscp", "no priority"},
		"PCP": {
			nic.QoS{Trust: nic.TrustPCP, PFC: new(nic.Priorities(1 << 3))},
			"interface HGE1/0/1| priority-flow-control enable| priority-flow-control no-drop dot1p 3", "trusts PCP",
		},
	} {
		t.Run(name, func(t *testing.T) {
			commands, err := Commands("h3c", "HGE1/0/1", c.qos)
			if got := strings.Join(commands, "|"); got != c.commands {
				t.Errorf("got %q, %v", got, err)
			}
			if caveats := Caveats(c.qos); len(caveats) != 1 || !strings.Contains(caveats[0], c.caveat) {
				t.Errorf("got the caveats %q", caveats)
			}
		})
	}
}

func TestIsPortName(t *testing.T) {
	for name, want := range map[string]bool{
		"HundredGigE1/0/1": true, "Twenty-FiveGigE 1/0/49:2": true, "swp1": true,
		"": false, "b8:59:9f:00:00:01": false, "Eth1\nreboot": false, "Eth1; reboot": false, "to server 7": false,
	} {
		if IsPortName(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}
