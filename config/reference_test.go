package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

// keys lists the keys of a type, and of all that it holds.
func keys(t reflect.Type) (list []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keys(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				list = append(append(list, key), keys(field.Type)...)
			}
		}
	}
	return list
}

func TestReferenceHasEveryKey(t *testing.T) {
	page, err := os.ReadFile("../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	all := keys(reflect.TypeFor[Config]())
	for _, parameter := range nic.ECNParameters {
		all = append(all, parameter.Name)
	}
	for _, key := range all {
		if !strings.Contains(string(page), "`"+key+"`") && !strings.Contains(string(page), key+": ") {
			t.Errorf("docs/configuration.md does not describe %s", key)
		}
	}
}
