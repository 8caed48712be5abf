// Package utilities holds the small programs on which `chef run` is measured: those of 9base, which are Plan 9's,
// compiled as they are, and a minimal echo.
package utilities

// Utility is a program, and the flags of `chef run` that bound its input.
type Utility struct {
	// Name is that of the file, without .wasm.
	Name string
	// Small can be exhausted in seconds with no merging. Large has far too many paths for that.
	Small, Large string
	// Tuning marks those on which the parameters of merging are chosen. They are left out of the results.
	Tuning bool
}

// Echo names the program of _c/echo.c, which is not in All.
const Echo = "echo"

// All lists the programs of 9base.
var All = []Utility{
	{Name: "9ascii", Small: "--args 1 --arg-size 3", Large: "--args 4 --arg-size 8"},
	{Name: "9basename", Small: "--args 2 --arg-size 5", Large: "--args 3 --arg-size 16"},
	{Name: "9cal", Small: "--args 2 --arg-size 2", Large: "--args 3 --arg-size 10"},
	{Name: "9echo", Small: "--args 5 --arg-size 6", Large: "--args 10 --arg-size 16"},
	{Name: "9fmt", Small: "--stdin-size 5", Large: "--args 2 --arg-size 3 --stdin-size 32"},
	{Name: "9freq", Small: "--args 1 --arg-size 1 --stdin-size 1", Large: "--args 2 --arg-size 4 --stdin-size 16"},
	{Name: "9read", Small: "--stdin-size 14 -- -m", Large: "--args 2 --arg-size 4 --stdin-size 64"},
	{Name: "9seq", Small: "--args 1 --arg-size 1", Large: "--args 4 --arg-size 4"},
	{Name: "9test", Small: "--args 8 --arg-size 1", Large: "--args 6 --arg-size 4"},
	{Name: "9tr", Small: "--stdin-size 7 -- a-z A-Z", Large: "--args 3 --arg-size 6 --stdin-size 16"},

	{Name: "9cleanname", Small: "--args 1 --arg-size 7", Large: "--args 3 --arg-size 16", Tuning: true},
	{Name: "9unicode", Small: "--args 1 --arg-size 4", Large: "--args 3 --arg-size 10", Tuning: true},
	{Name: "9uniq", Small: "--stdin-size 7", Large: "--args 2 --arg-size 3 --stdin-size 32", Tuning: true},
}
