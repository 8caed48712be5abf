package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// table is a Markdown table. Its first row is the header.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) String() string {
	t = slices.Insert(slices.Clone(t), 1, slices.Repeat([]string{"---"}, len(t[0])))
	widths := make([]int, len(t[0]))
	for i, row := range t {
		t[i] = slices.Clone(row)
		for j, cell := range row {
			t[i][j] = strings.ReplaceAll(cell, "|", `\|`)
			widths[j] = max(widths[j], utf8.RuneCountInString(t[i][j]))
		}
	}
	var out strings.Builder
	for _, row := range t {
		for j, cell := range row {
			fmt.Fprintf(&out, "| %-*s ", widths[j], cell)
		}
		out.WriteString("|\n")
	}
	return out.String()
}

// printSection prints a section, unless it has no rows or the benchmark was interrupted.
func (b *bench) printSection(title string, t table, notes ...string) {
	if len(t) > 1 && b.ctx.Err() == nil {
		fmt.Printf("\n## %s\n\n%s\n%s\n", title, t, strings.Join(notes, "\n"))
	}
}

// formatNumber formats value with the given number of decimals.
func formatNumber(value float64, decimals int) string {
	switch {
	case math.IsNaN(value):
		return "-"
	case math.IsInf(value, 1):
		return "never"
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func formatRatio(value float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return "-"
	}
	return formatNumber(value, 2) + "×"
}
