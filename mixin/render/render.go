package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"path/filepath"

	"github.com/google/go-jsonnet"
	"go.yaml.in/yaml/v3"
)

//go:embed files.jsonnet
var filesProgram string

const yamlHeader = "# Rendered from mixin.libsonnet by `go run ./mixin/render`. Do not edit.\n"

// render evaluates the mixin in dir and returns each file by its path from the repository's root.
// overrides is the path of a file that changes the mixin's configuration, or empty.
func render(dir, overrides string) (map[string][]byte, error) {
	vm := jsonnet.MakeVM()
	vm.Importer(&jsonnet.FileImporter{JPaths: []string{dir}})
	vm.TLACode("mixin", `import "mixin.libsonnet"`)
	vm.TLACode("overrides", "{}")
	if overrides != "" {
		vm.TLACode("overrides", fmt.Sprintf("import %q", overrides))
	}
	documents, err := vm.EvaluateAnonymousSnippetMulti("files.jsonnet", filesProgram)
	if err != nil {
		return nil, err
	}
	files := make(map[string][]byte, len(documents))
	for name, document := range documents {
		files[name] = []byte(document)
		if filepath.Ext(name) != ".yml" {
			continue
		}
		if files[name], err = toYAML(document); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}

func toYAML(document string) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(document), &root); err != nil {
		return nil, err
	}
	dropStyle(&root)
	out := bytes.NewBufferString(yamlHeader)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// dropStyle forgets JSON's braces and quotes, so that the encoder writes block YAML.
func dropStyle(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		dropStyle(child)
	}
}
