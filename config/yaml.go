package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxNodes bounds what aliases can make of a small file.
const maxNodes = 200_000

var syntaxPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// parseYAML gives the file's one document, or nil if it has none.
func parseYAML(data []byte) (*yaml.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	// Text that is copied from a web page or a chat has no-break spaces, which no key or value needs.
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	found, err := documents(text)
	switch {
	case err != nil:
		return nil, syntaxError(text, err)
	case len(found) == 0:
		return nil, nil
	case len(found) > 1:
		return nil, fmt.Errorf("line %d: a second document begins; the file holds one, so remove the --- above", found[1].Line)
	}
	budget := maxNodes
	if at := overflow(found[0], &budget); at != nil {
		return nil, fmt.Errorf("line %d: aliases make the file too large; check that none refers to itself", at.Line)
	}
	return found[0], nil
}

func documents(text []byte) ([]*yaml.Node, error) {
	var found []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(document.Content, isNull)...)
	}
}

// syntaxError finds the line at which the file goes wrong. The library names none for some
// faults, and for others that of the enclosing block; so this looks for the shortest beginning with the same fault.
func syntaxError(text []byte, err error) error {
	lines := slices.Collect(bytes.Lines(text))
	at := sort.Search(len(lines)-1, func(last int) bool {
		_, early := documents(slices.Concat(lines[:last+1]...))
		return early != nil && early.Error() == err.Error()
	})
	advice := "check the indentation, brackets and quotes"
	if indent := len(lines[at]) - len(bytes.TrimLeft(lines[at], " \t")); bytes.ContainsRune(lines[at][:indent], '\t') {
		advice = "indent with spaces, not tabs"
	}
	return fmt.Errorf("line %d: not valid YAML: %s; %s", at+1, syntaxPrefix.ReplaceAllString(err.Error(), ""), advice)
}

// overflow gives the node at which the document, with its aliases followed, has used up the budget.
func overflow(node *yaml.Node, budget *int) *yaml.Node {
	if *budget--; *budget < 0 {
		return node
	}
	for _, child := range resolve(node).Content {
		if at := overflow(child, budget); at != nil {
			return at
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// scalar gives a scalar's text, whatever YAML would take it for: the field's type decides that.
func scalar(node *yaml.Node) string { return strings.TrimSpace(node.Value) }

// items gives a list's items. Anything else is a list of one.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}
