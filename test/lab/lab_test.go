//go:build system

package lab

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// TestLab gives each folder of guest tests a boot. MLNX_LAB_RUN picks among the guest's tests, as -run does.
func TestLab(t *testing.T) {
	files, err := filepath.Glob("guest/*/*_test.go")
	must(t, err)
	var areas []string
	for _, file := range files {
		areas = append(areas, filepath.Base(filepath.Dir(file)))
	}
	if len(areas) == 0 {
		t.Fatal("no tests under guest/")
	}
	for _, area := range slices.Compact(areas) {
		t.Run(area, func(t *testing.T) {
			t.Parallel()
			Boot(t, Options{Area: area, Args: []string{"-test.run=" + os.Getenv("MLNX_LAB_RUN")}})
		})
	}
}
