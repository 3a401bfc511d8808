// Package table prints aligned text with human units, and keeps foreign text from controlling the terminal.
package table

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unknown stands for a value that was not read.
const Unknown = "-"

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return unicode.ReplacementChar
}

// Line makes text safe as one line, or a part of one.
func Line(text string) string { return strings.Map(printable, text) }

// Safe gives a writer that lets only printable characters, tabs and line ends through.
// All that mlnxctl prints passes one, so no module, switch, snapshot or server can send an escape code.
func Safe(w io.Writer) io.Writer { return safe{w} }

type safe struct{ io.Writer }

func (s safe) Write(text []byte) (int, error) {
	_, err := s.Writer.Write(bytes.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		return printable(r)
	}, text))
	if err != nil {
		return 0, err
	}
	return len(text), nil
}

// Table gathers rows. The zero value has no heading.
type Table struct {
	// Indent stands before each line.
	Indent string
	rows   [][]string
	right  map[int]bool
}

// New starts a table. A heading that begins with ">" has its column aligned to the right.
func New(headings ...string) *Table {
	t := &Table{right: map[int]bool{}}
	row := make([]string, len(headings))
	for i, heading := range headings {
		row[i], t.right[i] = strings.CutPrefix(heading, ">")
	}
	t.rows = append(t.rows, row)
	return t
}

// Row adds a row. An empty cell shows as Unknown.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if row[i] = Line(cell); cell == "" {
			row[i] = Unknown
		}
	}
	t.rows = append(t.rows, row)
}

// Field adds a name and its value, unless the value is not known.
func (t *Table) Field(name, value string) {
	if value != "" && value != Unknown {
		t.Row(name, value)
	}
}

// Print writes the table. The last cell of a row may be as long as it likes, unless it is aligned to the right.
func (t *Table) Print(w io.Writer) {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			if i < len(row)-1 || t.right[i] {
				widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			}
		}
	}
	var text strings.Builder
	for _, row := range t.rows {
		line := t.Indent
		for i, cell := range row {
			if t.right[i] {
				line += fmt.Sprintf("%*s  ", widths[i], cell)
			} else {
				line += fmt.Sprintf("%-*s  ", widths[i], cell)
			}
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	fmt.Fprint(w, text.String())
}
