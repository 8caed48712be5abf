package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// barGroup is a label, and a ratio for each entry of the legend.
type barGroup struct {
	label  string
	values []float64
}

// barColors are distinguishable with color blindness.
var barColors = []string{"#e69f00", "#56b4e9", "#00694d"}

// plotRatios draws groups of bars that start at 1 on a logarithmic axis, as an SVG file that needs no other.
func plotRatios(title string, legend []string, groups []barGroup) string {
	const width, left, right, top, bar, gap = 720.0, 130.0, 60.0, 60.0, 12.0, 10.0
	drawable := func(value float64) bool { return value > 0 && !math.IsInf(value, 0) }
	low, high := 0.0, 1.0 // powers of ten
	for _, g := range groups {
		for _, value := range g.values {
			if drawable(value) {
				low, high = min(low, math.Floor(math.Log10(value))), max(high, math.Ceil(math.Log10(value)))
			}
		}
	}
	x := func(value float64) float64 { return left + (math.Log10(value)-low)/(high-low)*(width-left-right) }
	pitch := bar*float64(len(legend)) + gap
	bottom := top + pitch*float64(len(groups))

	var svg strings.Builder
	rectangle := func(x, y, w, h float64, color string) {
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n", x, y, w, h, color)
	}
	text := func(x, y float64, anchor, content string) {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(content))
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" font-family="sans-serif" font-size="11">`+"\n", width, bottom+30)
	rectangle(0, 0, width, bottom+30, "white")
	text(left, 20, "start", title)
	for i, name := range legend {
		rectangle(left+100*float64(i), 32, bar, bar, barColors[i])
		text(left+100*float64(i)+bar+5, 42, "start", name)
	}
	for power := low; power <= high; power++ {
		tick := math.Pow(10, power)
		rectangle(x(tick), top-gap/2, 1, bottom-top, "#cccccc")
		text(x(tick), bottom+12, "middle", fmt.Sprintf("%g×", tick))
	}
	for i, g := range groups {
		y := top + pitch*float64(i)
		text(left-8, y+pitch/2-1, "end", g.label)
		for j, value := range g.values {
			end := x(1)
			if drawable(value) {
				end = x(value)
			}
			rectangle(min(x(1), end), y+bar*float64(j), math.Abs(end-x(1)), bar-1, barColors[j])
			text(max(x(1), end)+4, y+bar*float64(j)+9, "start", formatRatio(value))
		}
	}
	return svg.String() + "</svg>\n"
}
