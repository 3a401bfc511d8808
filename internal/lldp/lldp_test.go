package lldp

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// The frames are written out from IEEE 802.1AB and 802.1Qaz: seven bits of type, nine of length, then the value.
const (
	ethernet = "0180c200000e 020000000001 88cc"
	chassis  = "0207 04 020000000001"
	port     = "0405 05 45746831" // Eth1
	ttl120   = "0602 0078"
	start    = ethernet + chassis + port + ttl120
	pfc4     = "fe06 0080c2 0b 08 10"
	// Priority 3 is class 1 and priority 6 class 2, which is strict. Classes 0 and 1 share 30 to 70.
	etsTables = "00010020 1e46000000000000 0202000000000000"
	end       = "0000"
)

func frame(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

var schedule3070 = &nic.Schedule{
	PrioTC:      [8]int{0, 0, 0, 1, 0, 0, 2, 0},
	TCBandwidth: [8]int{30, 70},
	TSA:         [8]nic.TSA{"ets", "ets", "strict", "strict", "strict", "strict", "strict", "strict"},
}

var decodeCases = []struct {
	name, frame string
	// change makes the wanted neighbour from that of the bare frame.
	change func(*nic.Neighbor)
}{
	{"only what is mandatory", start + end, nil},
	{"no end TLV", start, nil},
	{"padding after the end", start + end + "ffffffff", nil},
	{"name and description", start + "0a05 6c65616631 0c04 610d0a62", func(n *nic.Neighbor) { n.Switch, n.Description = "leaf1", "a b" }},
	{"name with a C string's NUL", start + "0a03 616200", func(n *nic.Neighbor) { n.Switch = "ab" }},
	{"escape codes and bad UTF-8", start + "0a06 1b5b324aff61", func(n *nic.Neighbor) { n.Switch = "\ufffd[2J\ufffda" }},
	{"a name beats the port's description", start + "0802 7570", nil},
	{"the description beats a MAC", ethernet + chassis + "0407 03 020000000002" + ttl120 + "0804 73777031", func(n *nic.Neighbor) { n.Port, n.PortID = "swp1", "02:00:00:00:00:02" }},
	{"an IP address as the chassis", ethernet + "0206 05 01 c0000201" + port + ttl120, func(n *nic.Neighbor) { n.Switch, n.ChassisID = "192.0.2.1", "192.0.2.1" }},
	{"a binary port ID", ethernet + chassis + "0403 07 0102" + ttl120, func(n *nic.Neighbor) { n.Port, n.PortID = "01:02", "01:02" }},
	{"PFC", start + pfc4, func(n *nic.Neighbor) { n.PFC = new(nic.Priorities(1 << 4)) }},
	{"PFC off is not unknown", start + "fe06 0080c2 0b 88 00", func(n *nic.Neighbor) { n.PFC = new(nic.Priorities(0)) }},
	{"PFC cut short", start + "fe05 0080c2 0b 08", nil},
	{"PFC's subtype of another organisation", start + "fe06 00120f 0b 08 10", nil},
	{"ETS", start + "fe19 0080c2 09 03" + etsTables, func(n *nic.Neighbor) { n.ETS = schedule3070 }},
	{"recommended ETS", start + "fe19 0080c2 0a 00" + etsTables, func(n *nic.Neighbor) { n.RecommendedETS = schedule3070 }},
	{"ETS cut short", start + "fe09 0080c2 09 03 00010020", nil},
	{"applications", start + "fe11 0080c2 0c 00 65001a 6312b7 618915 670001", func(n *nic.Neighbor) {
		n.Applications = []nic.Application{
			{Selector: "dscp", Protocol: 26, Priority: 3}, {Selector: "udp", Protocol: 4791, Priority: 3}, {Selector: "ethertype", Protocol: 0x8915, Priority: 3},
		}
	}},
	{"half an application", start + "fe07 0080c2 0c 00 6500", nil},
}

func TestDecode(t *testing.T) {
	for _, c := range decodeCases {
		t.Run(c.name, func(t *testing.T) {
			want := nic.Neighbor{Switch: "02:00:00:00:00:01", ChassisID: "02:00:00:00:00:01", Port: "Eth1", PortID: "Eth1"}
			if c.change != nil {
				c.change(&want)
			}
			got, err := decode(frame(c.frame))
			if err != nil || got.ttl != 2*time.Minute {
				t.Fatalf("TTL %v, error %v", got.ttl, err)
			}
			if diff := cmp.Diff(want, got.Neighbor); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDecodeRefuses(t *testing.T) {
	for name, text := range map[string]string{
		"nothing":            "",
		"another protocol":   "0180c200000e 020000000001 0800" + chassis + port + ttl120,
		"no TTL":             ethernet + chassis + port + end,
		"another order":      ethernet + port + chassis + ttl120,
		"an empty ID":        ethernet + "0201 04" + port + ttl120,
		"a TLV past the end": start + "0a10 6162",
	} {
		if got, err := decode(frame(text)); err == nil {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range decodeCases {
		f.Add(frame(c.frame))
	}
	ours := nic.QoS{Trust: nic.TrustDSCP, DSCP: map[int]int{26: 3}, PFC: new(nic.Priorities(8)),
		PrioTC: schedule3070.PrioTC[:], TSA: schedule3070.TSA[:], TCBandwidth: schedule3070.TCBandwidth[:]}
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := decode(data)
		if err != nil {
			return
		}
		if a.Switch == "" || a.Port == "" {
			t.Errorf("no name: %+v", a)
		}
		for _, text := range []string{a.Switch, a.Port, a.ChassisID, a.PortID, a.Description} {
			if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxText || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("unsafe text %q", text)
			}
		}
		if verdicts := a.Compare(ours); len(verdicts) > 0 && !a.HasDCBX() {
			t.Errorf("verdicts without a TLV: %v", verdicts)
		}
	})
}

// sender is the frame of a neighbour whose port is named by the number.
func sender(number, ttl int, more string) []byte {
	return frame(fmt.Sprintf("%s%s 0409 07 %x 0602 %04x %s", ethernet, chassis, fmt.Sprintf("%08d", number), ttl, more))
}

func TestTable(t *testing.T) {
	type step struct {
		after time.Duration
		frame []byte
	}
	var strangers []step
	for number := range 100 {
		strangers = append(strangers, step{frame: sender(100+number, 65535, pfc4)})
	}
	one := sender(1, 120, "")
	for _, c := range []struct {
		name    string
		steps   []step
		port    string
		senders int
	}{
		{"just within the TTL", []step{{0, one}, {119 * time.Second, nil}}, "00000001", 1},
		{"the TTL ends", []step{{0, one}, {120 * time.Second, nil}}, "", 0},
		{"a frame renews the TTL", []step{{0, one}, {100 * time.Second, one}, {100 * time.Second, nil}}, "00000001", 1},
		{"a TTL of 0 says goodbye", []step{{0, one}, {0, sender(1, 0, "")}}, "", 0},
		{"the first of two stays", []step{{0, one}, {0, sender(2, 120, "")}}, "00000001", 2},
		{"one that speaks DCBX comes first", []step{{0, one}, {0, sender(2, 120, pfc4)}}, "00000002", 2},
		{"the switch outlasts strangers", append([]step{{0, one}, {0, one}}, strangers...), "00000001", MaxNeighbors},
		{"the switch gets in after strangers", append(strangers, step{0, one}, step{0, one}), "00000001", MaxNeighbors},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var table Table
				for _, step := range c.steps {
					time.Sleep(step.after)
					if a, err := decode(step.frame); err == nil {
						table.learn(a)
					}
				}
				neighbor, senders := table.Switch()
				if neighbor == nil {
					neighbor = &nic.Neighbor{}
				}
				if neighbor.Port != c.port || senders != c.senders {
					t.Errorf("got port %q of %d senders, want %q of %d", neighbor.Port, senders, c.port, c.senders)
				}
			})
		})
	}
}

// flood always has another frame waiting.
type flood struct {
	next  func(number int) []byte
	taken int
}

func (f *flood) ListenLLDP(ctx context.Context, _ string, receive func([]byte)) error {
	const runaway = 100_000
	for ; ctx.Err() == nil && f.taken < runaway; f.taken++ {
		receive(f.next(f.taken))
	}
	return nil
}

func TestFloodIsBounded(t *testing.T) {
	for name, next := range map[string]func(int) []byte{
		"made-up neighbours": func(number int) []byte { return sender(number, 65535, pfc4) },
		"rubbish":            func(int) []byte { return frame(ethernet + "ffff") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				var table Table
				frames := &flood{next: next}
				if err := table.Listen(ctx, frames, "eth0", func() {}); err != nil {
					t.Fatal(err)
				}
				// 20 a second, a first burst of 20, and those in hand at the end.
				if frames.taken < 1200 || frames.taken > 1225 || len(table.entries) > MaxNeighbors {
					t.Errorf("took %d frames in a minute and kept %d senders", frames.taken, len(table.entries))
				}
			})
		})
	}
}
