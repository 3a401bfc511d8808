//go:build system

package lab

import (
	"cmp"
	"fmt"
	"os"
	"testing"
	"time"
)

// BenchmarkScrape runs the benchmarks of the area "cost", whose figures are in the guest's output.
// MLNX_LAB_RUN picks among them.
func BenchmarkScrape(b *testing.B) {
	for _, ports := range []int{8, 80} {
		b.Run(fmt.Sprint("ports=", ports), func(b *testing.B) {
			pattern := "."
			if ports > 8 {
				// Setting so many ports up is slow, so only what shows growth is run.
				pattern = "^BenchmarkExporter$/^(ethtool|defaults)$"
			}
			Boot(b, Options{
				Area: "cost", Ports: ports, ICount: true, Timeout: 30 * time.Minute,
				Args: []string{"-test.run=^$", "-test.benchtime=1x", "-test.bench=" + cmp.Or(os.Getenv("MLNX_LAB_RUN"), pattern)},
			})
		})
	}
}
