//go:build system

package mstflint

import (
	"encoding/xml"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mlnx-exporter/mlnx_exporter/internal/mft"
	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// The tools check no name before they have opened a device, so the names are looked up where the tools would.
const (
	registerDatabase  = "/usr/share/mstflint/prm_dbs/hca/ext/register_access_table.adb"
	parameterDatabase = "/usr/share/mstflint/mlxconfig_dbs/mlxconfig_host.db"
)

type field struct {
	Name       string `xml:"name,attr"`
	Access     string `xml:"access,attr"`
	Subnode    string `xml:"subnode,attr"`
	SelectedBy string `xml:"selected_by,attr"`
}

// registerFields gives the fields of each register in the database.
func registerFields(t *testing.T) map[string][]field {
	t.Helper()
	data, err := os.ReadFile(registerDatabase)
	if err != nil {
		t.Fatal(err)
	}
	var database struct {
		Nodes []struct {
			Name   string  `xml:"name,attr"`
			Fields []field `xml:"field"`
		} `xml:"node"`
	}
	if err := xml.Unmarshal(data, &database); err != nil {
		t.Fatal(err)
	}
	nodes := map[string][]field{}
	for _, node := range database.Nodes {
		nodes[node.Name] = node.Fields
	}
	registers := map[string][]field{}
	for _, entry := range nodes["access_reg_summary_ext"] {
		registers[entry.SelectedBy] = nodes[entry.Subnode]
	}
	return registers
}

func TestRegisterNames(t *testing.T) {
	database := registerFields(t)
	for name, register := range mft.Registers {
		var indexes []string
		for _, field := range database[name] {
			if field.Access == "INDEX" {
				indexes = append(indexes, field.Name)
			}
		}
		slices.Sort(indexes)
		if diff := cmp.Diff(indexes, slices.Sorted(maps.Keys(register.Indexes))); len(database[name]) == 0 || diff != "" {
			t.Errorf("%s has %d fields; its indexes: %s", name, len(database[name]), diff)
		}
		for choice := range register.Choices {
			if !slices.Contains(indexes, choice) {
				t.Errorf("%s: %s is not an index, so setting it in a read may change something", name, choice)
			}
		}
	}
	for _, name := range []string{"temperature", "temperature_threshold_hi"} {
		if !slices.ContainsFunc(database["MTMP"], func(f field) bool { return f.Name == name }) {
			t.Errorf("MTMP has no field %s", name)
		}
	}
}

func TestParameterNames(t *testing.T) {
	// The package depends on Python, which can read SQLite.
	const query = `import sqlite3, sys
for row in sqlite3.connect("file:" + sys.argv[1] + "?mode=ro", uri=True).execute("select mlxconfig_name from params"): print(row[0] or "")`
	output, err := exec.Command("python3", "-c", query, parameterDatabase).Output()
	if err != nil {
		t.Fatal(err)
	}
	known := strings.Fields(string(output))
	for _, name := range nic.CommonParameters {
		if !slices.Contains(known, name) {
			t.Errorf("mlxconfig has no parameter %s", name)
		}
	}
}
