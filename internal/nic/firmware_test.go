package nic

import "testing"

func TestFirmwareVersionsCompareAsNumbers(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"22.9.1000", "22.10.1000", -1}, {"28.43.0200", "28.43.200", 0}, {"28.43.2026", "28.43.1014", 1}, {"N/A", "1.0.0", -1},
	} {
		if got := CompareVersions(c.a, c.b); got != c.want {
			t.Errorf("%s against %s: got %d, want %d", c.a, c.b, got, c.want)
		}
	}
	if got, err := ParseVersion("28.43.200"); got != "28.43.0200" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
