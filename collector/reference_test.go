package collector

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mlnx-exporter/mlnx_exporter/internal/action"
	"github.com/mlnx-exporter/mlnx_exporter/internal/metric"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

var update = flag.Bool("update", false, "rewrite docs/metrics.md")

const referenceIntro = `# Metrics

<!-- Made from the code by "make generate". -->

Every series about a port also has the labels ~pci~ and ~device~ (its interface, or its RDMA device where it has none),
so all of them join on ~instance, pci~. Names that end in ~_total~ are counters and the rest are gauges, in base units.
~direction~ is ~rx~ or ~tx~, and ~lane~ counts from 0. What cannot be read is absent, never 0.

~--collector.NAME~ and ~--no-collector.NAME~ switch a collector on and off, ~--collector.disable-defaults~ leaves only
those that are named, and ~?collect[]=NAME~ picks among them for one scrape.
`

func reference() string {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(referenceIntro, "~", "`"))
	sources := map[*metric.Desc][]string{}
	for kind, desc := range counterMetrics {
		sources[desc] = nic.CounterNames(kind)
	}
	section := func(title, summary string, group *metric.Group) {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Metric | Labels | Meaning |\n|---|---|---|\n", title, summary)
		for _, desc := range group.Descs() {
			help := desc.Help
			if names := sources[desc]; names != nil {
				help += " From " + code(names) + "."
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", desc.Name, code(desc.Labels), help)
		}
	}
	for _, def := range definitions() {
		if def.off {
			def.name += " (off by default)"
		}
		section(def.name, def.summary, def.metrics)
	}
	section("With actions", "The jobs of the write API and of enforcement, for each port.", &action.Metrics)
	section("Always", "The exporter's own state. It also has `mlnx_exporter_build_info`, `go_*` and `process_*`, and with `--config.file` "+
		"`mlnx_config_reload_success`, which is 0 while a bad file keeps the last good one in force.", &commonMetrics)
	return page.String()
}

func code(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func TestReference(t *testing.T) {
	const path = "../docs/metrics.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	have, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(have), reference()); diff != "" {
		t.Errorf("docs/metrics.md is stale; run make generate:\n%s", diff)
	}
}
