package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func dashboards(t *testing.T) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(root, "dashboards", "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no dashboards: %v", err)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

// classicDashboard is the schema that any Grafana imports. The SDK prefers a successor that older ones do not know.
type classicDashboard = dashboard.Dashboard //nolint:staticcheck // See above.

// strict is a type of Grafana's schema: it refuses unknown and missing fields.
type strict interface{ UnmarshalJSONStrict([]byte) error }

// decodeStrictly makes up for the SDK, which reports success as an empty list of errors that is not nil.
func decodeStrictly(into strict, raw []byte) error {
	err := into.UnmarshalJSONStrict(raw)
	if faults := (cog.BuildErrors{}); errors.As(err, &faults) && len(faults) == 0 {
		return nil
	}
	return err
}

func TestSchemaCheckFindsAMisspeltField(t *testing.T) {
	misspelt := bytes.Replace(dashboards(t)["mlnx-port.json"], []byte(`"gridPos"`), []byte(`"gridPosition"`), 1)
	if err := decodeStrictly(new(classicDashboard), misspelt); err == nil || !strings.Contains(err.Error(), "gridPosition") {
		t.Errorf("got %v, want an error about gridPosition", err)
	}
}

// rawPanel holds the parts of a panel whose type depends on the kind of panel or data source.
type rawPanel struct {
	Type, Title string
	Options     json.RawMessage
	Targets     []json.RawMessage
	FieldConfig struct {
		Defaults  struct{ Custom json.RawMessage }
		Overrides []struct {
			Properties []struct {
				ID    string
				Value json.RawMessage
			}
		}
	}
}

func TestDashboardsFitGrafanasSchema(t *testing.T) {
	for name, content := range dashboards(t) {
		check := func(part string, into strict, raw []byte) {
			if err := decodeStrictly(into, raw); err != nil {
				t.Errorf("%s: %s: %v", name, part, err)
			}
		}
		board := new(classicDashboard)
		check("dashboard", board, content)
		if err := board.Validate(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var raw struct{ Panels []rawPanel }
		if err := json.Unmarshal(content, &raw); err != nil {
			t.Fatal(err)
		}
		for _, panel := range raw.Panels {
			options := map[string]strict{"timeseries": new(timeseries.Options), "stat": new(stat.Options), "table": new(table.Options)}
			check(panel.Title+": options", options[panel.Type], panel.Options)
			if custom := panel.FieldConfig.Defaults.Custom; custom != nil {
				check(panel.Title+": field", new(timeseries.FieldConfig), custom)
			}
			for _, target := range panel.Targets {
				check(panel.Title+": query", new(prometheus.Dataquery), target)
			}
			for _, override := range panel.FieldConfig.Overrides {
				for _, property := range override.Properties {
					var unit string
					if property.ID == "unit" && (json.Unmarshal(property.Value, &unit) != nil || !slices.Contains(knownUnits, unit)) {
						t.Errorf("%s: %s: unknown unit %s", name, panel.Title, property.Value)
					}
				}
			}
		}
	}
}

var knownUnits = []string{
	units.NoUnit, units.String, units.Short, units.PercentUnit, units.ScientificNotation, units.BytesIEC, units.PacketsPerSecond,
	units.BitsPerSecondSI, units.OpsPerSecond, units.Ampere, units.Volt, units.DecibelMilliWatt, units.Celsius,
}

func TestPanelsAreDescribedAndDoNotOverlap(t *testing.T) {
	const gridWidth = 24
	for name, content := range dashboards(t) {
		var board struct {
			Panels []struct {
				Title, Description string
				GridPos            struct{ X, Y, W, H int }
				FieldConfig        struct{ Defaults struct{ Unit string } }
			}
		}
		if err := json.Unmarshal(content, &board); err != nil {
			t.Fatal(err)
		}
		placed := map[string]image.Rectangle{}
		for _, panel := range board.Panels {
			if panel.Description == "" {
				t.Errorf("%s: %s has no description", name, panel.Title)
			}
			if unit := panel.FieldConfig.Defaults.Unit; !slices.Contains(knownUnits, unit) {
				t.Errorf("%s: %s: unknown unit %q", name, panel.Title, unit)
			}
			at := panel.GridPos
			area := image.Rect(at.X, at.Y, at.X+at.W, at.Y+at.H)
			if area.Empty() || area.Max.X > gridWidth {
				t.Errorf("%s: %s is at %v, off the grid", name, panel.Title, area)
			}
			for title, other := range placed {
				if area.Overlaps(other) || title == panel.Title {
					t.Errorf("%s: %s has the place or the title of %s", name, panel.Title, title)
				}
			}
			placed[panel.Title] = area
		}
	}
}

func TestLinksLeadToDashboards(t *testing.T) {
	files := dashboards(t)
	links := regexp.MustCompile(`"/d/([\w-]+)`).FindAllSubmatch(files["mlnx-fleet.json"], -1)
	if len(links) == 0 {
		t.Error("the fleet dashboard links nowhere")
	}
	for _, link := range links {
		if files[string(link[1])+".json"] == nil {
			t.Errorf("there is no dashboard %s", link[1])
		}
	}
}
