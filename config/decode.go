package config

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/mlnx-exporter/mlnx_exporter/internal/nic"
)

const (
	maxFaults = 20
	// sparePrefix marks top-level keys that are not read, as a home for anchors.
	sparePrefix = "x-"
)

var (
	wholeNumber = regexp.MustCompile(`^([-+]?\d{1,30})$|^0[xX]([[:xdigit:]]{1,30})$`)
	booleans    = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

	errNoValue = errors.New("has no value; give it one, or leave it out")
)

// path leads from the top of the file to a value, by keys and list indexes.
type path []string

func (p path) with(step string) path { return append(slices.Clip(p), step) }

func (p path) String() string { return strings.Join(p, ".") }

// decoder fills Go values from YAML by their json tags and Unmarshal methods, which the write API goes by too.
type decoder struct {
	// lines has the line of each path, in lower case.
	lines  map[string]int
	faults []error
}

func newDecoder() *decoder { return &decoder{lines: map[string]int{}} }

func (d *decoder) fault(line int, at path, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(at) > 0 {
		text = at.String() + ": " + text
	}
	if len(d.faults) < maxFaults {
		d.faults = append(d.faults, fmt.Errorf("line %d: %s", line, text))
	}
}

// brokenRule reports an error of Validate at its field's line, or at its parent's where the field is left out.
func (d *decoder) brokenRule(err error) {
	broken, ok := errors.AsType[*nic.FieldError](err)
	if !ok {
		return
	}
	field := path(strings.Split(broken.Field, "."))
	line := 0
	for at := field; line == 0 && len(at) > 0; at = at[:len(at)-1] {
		line = d.lines[strings.ToLower(at.String())]
	}
	d.fault(line, field, "%s", broken.Rule)
}

// step goes down to a key or an item, and notes its line.
func (d *decoder) step(at path, name string, line int) path {
	at = at.with(name)
	d.lines[strings.ToLower(at.String())] = line
	return at
}

type pair struct {
	// key is as it is written, but for a number, which is in decimal.
	key   string
	line  int
	value *yaml.Node
}

// pairs gives a mapping's own pairs, and then those that it merges in with << and does not override.
func (d *decoder) pairs(node *yaml.Node, at path) []pair {
	if node = resolve(node); node.Kind != yaml.MappingNode {
		d.fault(node.Line, at, "takes keys with values, as in {key: value}; mind the space after the colon")
		return nil
	}
	var own, merged []pair
	lines := map[string]int{}
	add := func(p pair) (first int) {
		if first = lines[strings.ToLower(p.key)]; first == 0 {
			lines[strings.ToLower(p.key)], own = p.line, append(own, p)
		}
		return first
	}
	for both := range slices.Chunk(node.Content, 2) {
		key := resolve(both[0])
		if key.ShortTag() == "!!merge" {
			for _, source := range items(resolve(both[1])) {
				merged = append(merged, d.pairs(source, at)...)
			}
			continue
		}
		p := pair{scalar(key), both[0].Line, both[1]}
		if number, ok := decimal(p.key); ok {
			p.key = number
		}
		if first := add(p); first != 0 {
			d.fault(p.line, at.with(p.key), "is given twice; the first is on line %d", first)
		}
	}
	for _, p := range merged {
		add(p)
	}
	return own
}

// decimal reads a whole number. A leading 0 does not make it octal, as it would in YAML 1.1.
func decimal(text string) (string, bool) {
	match := wholeNumber.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	digits, base := match[1], 10
	if digits == "" {
		digits, base = match[2], 16
	}
	number, ok := new(big.Int).SetString(digits, base)
	return number.String(), ok
}

func (d *decoder) decode(node *yaml.Node, at path, into reflect.Value) {
	node = resolve(node)
	if isNull(node) {
		if needsValue(into.Type()) {
			d.fault(node.Line, at, "%v", errNoValue)
		}
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if _, custom := into.Addr().Interface().(json.Unmarshaler); custom {
		d.decodeJSON(node, at, into)
		return
	}
	switch {
	case !isSection(into.Type()):
		if err := decodeScalar(node, into); err != nil {
			d.fault(node.Line, at, "%v", err)
		}
	case into.Kind() == reflect.Struct:
		d.decodeStruct(node, at, into)
	case into.Kind() == reflect.Map:
		d.decodeMap(node, at, into)
	default:
		list := items(node)
		into.Set(reflect.MakeSlice(into.Type(), len(list), len(list)))
		for i, item := range list {
			d.decode(item, d.step(at, strconv.Itoa(i), item.Line), into.Index(i))
		}
	}
}

// needsValue says whether a key with nothing after it is a slip. A section whose lines are all commented out is as
// good as left out. But a match would then pick every port, and a setting would go unchecked.
func needsValue(t reflect.Type) bool {
	switch t {
	case reflect.TypeFor[nic.Selector](), reflect.TypeFor[map[int]int](),
		reflect.TypeFor[[]int](), reflect.TypeFor[[]nic.TSA](), reflect.TypeFor[[]nic.Rate]():
		return true
	}
	return !isSection(t)
}

// isSection says whether a type is written as keys or as a list.
func isSection(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	isText := reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	return !isText && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t.Kind() == reflect.Slice)
}

func (d *decoder) decodeStruct(node *yaml.Node, at path, into reflect.Value) {
	var keys []string
	fields := map[string]reflect.Value{}
	for field, value := range into.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys, fields[key] = append(keys, key), value
		}
	}
	for _, p := range d.pairs(node, at) {
		key := strings.ToLower(p.key)
		if field, known := fields[key]; known {
			d.decode(p.value, d.step(at, key, p.line), field)
		} else if len(at) > 0 || !strings.HasPrefix(key, sparePrefix) {
			d.fault(p.line, at, "unknown key %.40q; %s", p.key, suggest(key, keys))
		}
	}
}

func suggest(key string, keys []string) string {
	const typo = 2
	distance := func(other string) int { return levenshtein.ComputeDistance(key, other) }
	nearest := slices.MinFunc(keys, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= min(typo, len(key)/2) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the keys here are " + strings.Join(keys, ", ")
}

func (d *decoder) decodeMap(node *yaml.Node, at path, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, p := range d.pairs(node, at) {
		key, value := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
		if err := decodeScalar(&yaml.Node{Kind: yaml.ScalarNode, Value: p.key}, key); err != nil {
			d.fault(p.line, at, "the key %v", err)
			continue
		}
		d.decode(p.value, d.step(at, p.key, p.line), value)
		into.SetMapIndex(key, value)
	}
}

func decodeScalar(node *yaml.Node, into reflect.Value) error {
	if node.Kind != yaml.ScalarNode {
		return errors.New("takes one value, not a list or keys; put quotes around text that begins with [ or {")
	}
	text := scalar(node)
	if custom, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return custom.UnmarshalText([]byte(text))
	}
	switch into.Kind() {
	case reflect.String:
		if text == "" {
			return errNoValue
		}
		into.SetString(text)
	case reflect.Bool:
		value, ok := booleans[strings.ToLower(text)]
		if !ok {
			return fmt.Errorf("%.40q is neither true nor false", text)
		}
		into.SetBool(value)
	default:
		number, ok := decimal(text)
		if !ok {
			return fmt.Errorf("%.40q is not a whole number", text)
		}
		if json.Unmarshal([]byte(number), into.Addr().Interface()) != nil {
			return fmt.Errorf("%s is out of range", number)
		}
	}
	return nil
}

// decodeJSON fills a type that reads JSON itself.
func (d *decoder) decodeJSON(node *yaml.Node, at path, into reflect.Value) {
	unmarshal := func(data string, line int) bool {
		err := json.Unmarshal([]byte(data), into.Addr().Interface())
		if err != nil {
			d.fault(line, at, "%v", err)
		}
		return err == nil
	}
	if !isSection(into.Type()) {
		unmarshal(d.toJSON(node, at), node.Line)
		return
	}
	// Each key is first tried alone, so that a fault has its own line.
	var good []string
	for _, p := range d.pairs(node, at) {
		if member := d.member(p, at); unmarshal("{"+member+"}", p.line) {
			good = append(good, member)
		}
	}
	unmarshal("{"+strings.Join(good, ",")+"}", node.Line)
}

func (d *decoder) member(p pair, at path) string {
	key := strings.ToLower(p.key)
	return quote(key) + ":" + d.toJSON(p.value, d.step(at, key, p.line))
}

// toJSON writes a node as JSON in which whatever looks like a whole number is one.
func (d *decoder) toJSON(node *yaml.Node, at path) string {
	var parts []string
	switch node = resolve(node); node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, d.toJSON(item, at))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case yaml.MappingNode:
		for _, p := range d.pairs(node, at) {
			parts = append(parts, d.member(p, at))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	if number, ok := decimal(scalar(node)); ok {
		return number
	}
	// A null becomes text too: encoding/json would take it for 0, or for nothing.
	return quote(scalar(node))
}

func quote(text string) string {
	data, _ := json.Marshal(text) // A string always marshals.
	return string(data)
}
