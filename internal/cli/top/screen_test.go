package top

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// busy has the longest names that Linux allows, and the widest value in each column.
func busy(ports int) Frame {
	r := Rates{new(99e9), new(99e9), new(99.9e6), new(99.9e6), new(1.0), new(1.0), new(12.3e3), new(12.3e3), new(45.6e3)}
	var f Frame
	for i := range ports {
		f.Ports = append(f.Ports, Port{
			Device: fmt.Sprintf("enP1p%03ds0f0np0", i), State: "down", Rates: r, Busiest: new(3), Priorities: []Priority{{0, r}, {3, r}},
		})
	}
	return f
}

func TestScreen(t *testing.T) {
	for name, c := range map[string]struct {
		ports, width, height int
		keys                 string
		first, last          string
	}{
		"16 ports fit, one row each":   {16, 80, 24, "", "enP1p000s0f0np0 down    3 792.0 792.0 99.9M 99.9M 100% 100% 12.3k 12.3k 45.6k", "q quit"},
		"priorities show if they fit":  {6, 80, 24, "", "enP1p000s0f0np0 down  all", "q quit"},
		"p shows them anyway":          {16, 80, 24, "pj\x1b[B", "enP1p000s0f0np0 down    3", "rows 3-22 of 48"},
		"scrolling stops at both ends": {16, 80, 24, "pkk    k", "enP1p009s0f0np0 down  all", "rows 28-47 of 48"},
		"a small window":               {16, 20, 5, "j", "enP1p001s0f0np0 down", "q quit"},
	} {
		t.Run(name, func(t *testing.T) {
			var v view
			f := busy(c.ports)
			lines := v.lines(f, c.width, c.height)
			for _, key := range keyPattern.FindAllString(c.keys, -1) {
				if !v.press(key, f, c.height) {
					t.Fatalf("%q quits", key)
				}
				lines = v.lines(f, c.width, c.height)
			}
			screen := strings.Join(lines, "\n")
			if len(lines) != c.height || !strings.HasPrefix(lines[3], c.first) || !strings.Contains(lines[c.height-1], c.last) {
				t.Errorf("got\n%s", screen)
			}
			for _, line := range lines {
				if utf8.RuneCountInString(line) > c.width {
					t.Errorf("too wide: %q", line)
				}
			}
		})
	}
}

func TestScreenIsSafe(t *testing.T) {
	f := Frame{Ports: []Port{{Device: "a\x1b[2J"}, {Device: "b", Error: "\x1b]0;x\x07\n"}}}
	if screen := strings.Join(new(view).lines(f, 80, 24), ""); strings.ContainsAny(screen, "\x1b\x07\n") {
		t.Errorf("got %q", screen)
	}
}
