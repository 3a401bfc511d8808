package table

import (
	"strings"
	"testing"
)

func TestUnits(t *testing.T) {
	for _, c := range [][2]string{
		{Count(nil), "-"}, {Count(new(0.0)), "0"}, {Count(new(0.04)), "<0.1"}, {Count(new(0.5)), "0.5"}, {Count(new(999.4)), "999"},
		{Count(new(999.6)), "1k"}, {Count(new(12_345_678.0)), "12.3M"}, {Count(new(1.8e19)), "18E"},
		{Gigabits(new(50e9)), "400.0"}, {Gigabits(new(1.249e9)), "9.99"}, {Gigabits(new(200e9)), "1600"},
		{Percent(new(0.0)), "0%"}, {Percent(new(0.004)), "0.4%"}, {Percent(new(0.0999)), "10%"}, {Percent(new(1.02)), "100%"},
		{Runs([]int{0, 1, 2, 5, 7, 8}), "0-2,5,7-8"}, {Runs(nil), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestTable(t *testing.T) {
	table := New("NAME", ">N", "NOTE")
	table.Row("µs", "100", "a\nb\x1b")
	table.Row("longer", "")
	var got strings.Builder
	table.Print(&got)
	if want := "NAME      N  NOTE\nµs      100  a\ufffdb\ufffd\nlonger    -\n"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}
