package nic

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNeighborCompare(t *testing.T) {
	const ets, strict, vendor = TSAETS, TSAStrict, TSAVendor
	pfc := func(priority int) *Priorities { return new(Priorities(1 << priority)) }
	dscp := func(value, priority int) Application { return Application{SelectorDSCP, value, priority} }
	// Priority 3 gets 70% in class 3, priority 6 is strict, and the others share 30%.
	shared := QoS{PrioTC: []int{0, 0, 0, 3, 0, 0, 6, 0}, TSA: []TSA{ets, ets, ets, ets, ets, ets, strict, ets}, TCBandwidth: []int{30, 0, 0, 70, 0, 0, 0, 0}}
	const sharedText = "priority 0,1,2,4,5,7: 30%; 3: 70%; 6: strict"
	renumbered := &Schedule{[8]int{0, 0, 0, 1, 0, 0, 2, 0}, [8]TSA{ets, ets, strict}, [8]int{30, 70}}
	halves := &Schedule{[8]int{0, 0, 0, 1, 0, 0, 2, 0}, [8]TSA{ets, ets, strict}, [8]int{50, 50}}
	loaded := QoS{PrioTC: []int{1, 0, 2, 3, 4, 5, 6, 7}, TSA: []TSA{vendor, vendor, vendor, vendor, vendor, vendor, vendor, vendor}, TCBandwidth: make([]int, 8)}
	mapped := QoS{Trust: TrustDSCP, DSCP: map[int]int{26: 3, 48: 6}}

	for _, c := range []struct {
		name     string
		neighbor Neighbor
		port     QoS
		want     []Agreement
	}{
		{"no TLV", Neighbor{}, QoS{PFC: pfc(3), Trust: TrustPCP}, nil},
		{"nothing read of the port", Neighbor{PFC: pfc(3), ETS: halves, Applications: []Application{dscp(26, 3)}}, QoS{}, nil},
		{"same PFC", Neighbor{PFC: pfc(3)}, QoS{PFC: pfc(3)}, []Agreement{{"pfc", false, "3", "3"}}},
		{"other PFC", Neighbor{PFC: pfc(4)}, QoS{PFC: pfc(3)}, []Agreement{{"pfc", true, "3", "4"}}},
		{"switch without PFC", Neighbor{PFC: new(Priorities(0))}, QoS{PFC: pfc(3)}, []Agreement{{"pfc", true, "3", "none"}}},
		{"classes numbered otherwise", Neighbor{ETS: renumbered}, shared, []Agreement{{"ets", false, sharedText, sharedText}}},
		{"other shares", Neighbor{ETS: halves}, shared, []Agreement{{"ets", true, sharedText, "priority 0,1,2,4,5,7: 50%; 3: 50%; 6: strict"}}},
		{"the recommendation counts", Neighbor{ETS: halves, RecommendedETS: renumbered}, shared, []Agreement{{"ets", false, sharedText, sharedText}}},
		{"port with the driver's ETS", Neighbor{ETS: halves}, loaded, nil},
		{"reserved class", Neighbor{ETS: &Schedule{PrioTC: [8]int{15}}}, shared, nil},
		{"same DSCP", Neighbor{Applications: []Application{dscp(26, 3)}}, mapped, []Agreement{{"application", false, "DSCP 26 on 3", "DSCP 26 on 3"}}},
		{"other DSCP", Neighbor{Applications: []Application{dscp(48, 7), dscp(26, 3)}}, mapped,
			[]Agreement{{"application", true, "DSCP 26 on 3; DSCP 48 on 6", "DSCP 26 on 3; DSCP 48 on 7"}}},
		{"one of two priorities", Neighbor{Applications: []Application{dscp(26, 4), dscp(26, 3)}}, mapped, []Agreement{{"application", false, "DSCP 26 on 3", "DSCP 26 on 3"}}},
		{"DSCP that the port does not list", Neighbor{Applications: []Application{dscp(10, 1)}}, mapped, nil},
		{"port that trusts PCP", Neighbor{Applications: []Application{dscp(26, 3)}}, QoS{Trust: TrustPCP},
			[]Agreement{{"application", true, "trust pcp, which ignores DSCP", "DSCP 26 on 3"}}},
		{"selector that mlx5 lacks", Neighbor{Applications: []Application{{"udp", 4791, 3}}}, QoS{Trust: TrustPCP}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, c.neighbor.Compare(c.port)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
