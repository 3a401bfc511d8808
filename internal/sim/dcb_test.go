package sim

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mlnx-exporter/mlnx_exporter/internal/host"
)

func dcbRequest(command byte, attrs ...[]byte) host.Request {
	return host.Request{Type: unix.RTM_SETDCB, Payload: slices.Concat([]byte{0, command, 0, 0}, textAttr(1, faulty), slices.Concat(attrs...))}
}

func (b bench) dcbReply(request host.Request) attributes {
	b.t.Helper()
	replies, err := b.h.Netlink.Do(request)
	b.check(err)
	_, attrs, err := splitHeader(replies[0])
	b.check(err)
	return attrs
}

// dcb gives the byte with which the driver answers a write.
func (b bench) dcb(command byte, sections ...[]byte) byte {
	b.t.Helper()
	return b.dcbReply(dcbRequest(command, nest(13|unix.NLA_F_NESTED, sections...)))[13][0]
}

func (b bench) section(kind uint16) []byte {
	b.t.Helper()
	sections, err := parseAttributes(b.dcbReply(dcbRequest(21))[13])
	b.check(err)
	return sections[kind]
}

func pfcSection(mask byte, metres uint16) []byte {
	data := make([]byte, 136)
	data[1] = mask
	native.PutUint16(data[4:], metres)
	return attr(2, data...)
}

func etsSection(tsa, bandwidth, prioTC []byte) []byte {
	data := make([]byte, 59)
	copy(data[3:], bandwidth)
	copy(data[19:], tsa)
	copy(data[27:], prioTC)
	return attr(1, data...)
}

func rateSection(kbps uint64) []byte {
	return attr(7, append(native.AppendUint64(nil, kbps), make([]byte, 56)...)...)
}

func bufferSection(ofPriority3 byte, sizes ...uint32) []byte {
	data := make([]byte, 44)
	data[3] = ofPriority3
	for i, size := range sizes {
		native.PutUint32(data[8+4*i:], size)
	}
	return attr(10, data...)
}

func appSection(selector, priority byte, dscp uint16) []byte {
	return nest(3, attr(1, native.AppendUint16([]byte{selector, priority}, dscp)...))
}

func TestDriverAnswers(t *testing.T) {
	const set, del, ok, einval, eopnotsupp, enoent, enomem = 20, 27, 0, 234, 161, 254, 244
	for name, c := range map[string]struct {
		command, want byte
		section       []byte
	}{
		"shares of 100":              {set, ok, etsSection([]byte{2, 2, 2}, []byte{60, 40, 0, 77}, nil)},
		"shares of 90":               {set, einval, etsSection([]byte{2, 2}, []byte{60, 30}, nil)},
		"no ets class":               {set, ok, etsSection(nil, nil, nil)},
		"shaper":                     {set, eopnotsupp, etsSection([]byte{1}, nil, nil)},
		"class 8":                    {set, einval, etsSection(nil, nil, []byte{8})},
		"256 Gbit/s":                 {set, einval, rateSection(256e6)},
		"buffer 8":                   {set, einval, bufferSection(8, 19872, 220896)},
		"buffers above the total":    {set, einval, bufferSection(1, 2e6, 220896)},
		"empty lossless buffer":      {set, einval, bufferSection(1, 19872, 0)},
		"lossless on a small buffer": {set, enomem, bufferSection(0, 19872, 220896)},
		// 316 × 400 + 2.72 × 9000 of headroom, the largest MTU of 9978 and one cell of 144 make 161002.
		"least lossless buffer":      {set, ok, bufferSection(1, 19872, 161002)},
		"a byte less":                {set, enomem, bufferSection(1, 19872, 161001)},
		"an Ethertype entry":         {set, einval, appSection(1, 3, 26)},
		"DSCP 64":                    {set, einval, appSection(5, 3, 64)},
		"delete":                     {del, ok, appSection(5, 3, 26)},
		"delete at another priority": {del, enoent, appSection(5, 4, 26)},
	} {
		t.Run(name, func(t *testing.T) {
			if got := start(t, "healthy", WithPorts(3), WithInTreeDriver()).dcb(c.command, c.section); got != c.want {
				t.Errorf("the driver answers %d, want %d", got, c.want)
			}
		})
	}
}

func TestRatesAreRounded(t *testing.T) {
	b := start(t, "healthy")
	for asked, want := range map[uint64]uint64{0: 0, 1: 100e3, 25_590e3: 25_500e3, 99_900e3: 99e6, 400e6: 144e6} {
		b.dcb(20, rateSection(asked))
		if got := native.Uint64(b.section(7)); got != want {
			t.Errorf("%d kbit/s reads back as %d, want %d", asked, got, want)
		}
	}
}

func TestPFCChangeBouncesTheLinkAndRenamesCounters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := start(t, "healthy")
		before, changes := b.statNames(faulty), b.h.Netlink.Changes(faulty)
		b.dcb(20, pfcSection(1<<3, 1000))
		if b.file("class/net/sim2/carrier") != "1" || native.Uint16(b.section(2)[4:]) != 7 {
			t.Error("the same mask took the link down, or a cable of 1000 m was taken")
		}
		b.dcb(20, pfcSection(1<<4, 30))
		after := b.statNames(faulty)
		if i := slices.Index(before, "rx_prio3_pause"); len(after) != len(before) || after[i] != "rx_prio4_pause" {
			t.Errorf("%d counters became %d, and rx_prio3_pause became %s", len(before), len(after), after[i])
		}
		if b.file("class/net/sim2/speed") != "-1" || b.h.Netlink.Changes(faulty) == changes {
			t.Error("the link stayed up, or the change went uncounted")
		}
		time.Sleep(retrain)
		if b.file("class/net/sim2/carrier") != "1" || b.counters(faulty)[linkDowns] != 1 {
			t.Error("the link did not come back after one fall")
		}
	})
}

func TestPFCSetCanFailAfterTheMaskIsApplied(t *testing.T) {
	b := start(t, "healthy")
	b.dcb(20, bufferSection(1, 20000, 220896))
	if got := native.Uint32(b.section(10)[8:]); got != 138*144 {
		t.Errorf("20000 bytes read back as %d, want 138 cells", got)
	}
	// Priority 4 is on buffer 0, which is too small to be lossless.
	if got := b.dcb(20, pfcSection(1<<4, 0)); got != 244 || b.section(2)[1] != 1<<4 {
		t.Errorf("answer %d and mask %#x, want ENOMEM and the new mask", got, b.section(2)[1])
	}
}

func TestTrafficFollowsTheDSCPTable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := start(t, "qos-drift")
		for _, step := range []struct {
			command  byte
			section  []byte
			entries  int
			carrying string
		}{
			{20, appSection(5, 1, 8), 1, "tx_prio3_bytes"},
			{20, appSection(5, 5, 26), 2, "tx_prio5_bytes"},
			{20, appSection(5, 4, 26), 2, "tx_prio4_bytes"},
			{27, appSection(5, 4, 26), 1, "tx_prio0_bytes"},
		} {
			b.dcb(step.command, step.section)
			if entries, bytes := len(b.section(3))/8, b.sample(faulty)[step.carrying]; entries != step.entries || bytes < 1e10 {
				t.Errorf("%d entries and %.0f %s; want %d and the RoCE traffic", entries, bytes, step.carrying, step.entries)
			}
		}
	})
}

func TestDCBFaults(t *testing.T) {
	for name, c := range map[string]struct {
		plant        func(*Machine, int)
		answer, mask byte
	}{
		"refused": {(*Machine).RefuseDCB, 234, 1 << 3},
		"ignored": {(*Machine).IgnoreDCB, 0, 1 << 4},
	} {
		b := start(t, "healthy")
		c.plant(b.Machine, 2)
		answer := b.dcb(20, pfcSection(1<<4, 0), rateSection(1e6), etsSection(nil, nil, nil))
		if answer != c.answer || b.section(1)[19] != 0 || native.Uint64(b.section(7)) != 0 || b.section(2)[1] != c.mask {
			t.Errorf("%s: answer %d, mask %#x; want %d and %#x, with ETS set and no rate", name, answer, b.section(2)[1], c.answer, c.mask)
		}
	}
}

func TestDCBXMode(t *testing.T) {
	b := start(t, "healthy")
	for _, c := range []struct{ mode, answer, reads byte }{{0, 0, 0x0c}, {0x08, 1, 0x0c}, {0x03, 1, 0x0c}, {0x0d, 0, 0x0d}} {
		answer := b.dcbReply(dcbRequest(23, attr(14, c.mode)))[14]
		if reads := b.dcbReply(dcbRequest(22))[14]; !bytes.Equal(append(answer, reads...), []byte{c.answer, c.reads}) {
			t.Errorf("mode %#x: answer %v, then %#x; want %d and %#x", c.mode, answer, reads, c.answer, c.reads)
		}
	}
}

func TestInfiniBandHasNoDCB(t *testing.T) {
	b := start(t, "infiniband")
	if _, err := b.h.Netlink.Do(dcbRequest(21)); !errors.Is(err, syscall.EOPNOTSUPP) {
		t.Errorf("got %v, want EOPNOTSUPP", err)
	}
	if names, _ := b.h.Sys.ReadDir("class/net"); strings.Join(names, " ") != "sim0 sim2 sim4 sim6" {
		t.Errorf("interfaces: %v", names)
	}
}

func FuzzNetlink(f *testing.F) {
	f.Add(0, uint16(unix.RTM_SETDCB), dcbRequest(20, nest(13, pfcSection(1, 1), bufferSection(1, 1), appSection(5, 9, 26))).Payload)
	f.Add(1, uint16(5<<10|17), slices.Concat(u32Attr(1, 0), u32Attr(3, 1)))
	f.Add(2, uint16(0), generic(52, textAttr(1, "pci"), textAttr(2, faultyPCI)))
	f.Add(3, uint16(0), generic(31, nest(1, textAttr(2, faulty)), u32Attr(2, 128), u32Attr(3, 128), attr(4, 0x11), attr(6, 0x50)))
	f.Fuzz(func(t *testing.T, family int, kind uint16, payload []byte) {
		b := start(t, "healthy", WithPorts(3), WithQueues(1))
		replies, err := b.h.Netlink.Do(host.Request{Family: host.Family(family), Type: kind, Payload: payload})
		if _, isErrno := errors.AsType[syscall.Errno](err); isErrno == (len(replies) > 0) {
			t.Errorf("%d replies and %v; want replies or an errno", len(replies), err)
		}
	})
}
