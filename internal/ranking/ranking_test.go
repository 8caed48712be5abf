package ranking

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/result"
)

func newItem(line int, function, source, errorType, message string) Item {
	frame := result.Frame{File: "pkg/a.py", Line: line, Function: function}
	item := Item{Finding: &result.Finding{Kind: result.KindError, Type: errorType, Message: message, Stack: []result.Frame{frame}}}
	item.Location.File, item.Location.Function, item.Location.Line, item.Location.Source, item.Location.Type = frame.File, function, line, source, errorType
	return item
}

func TestAssign_OrdersByClassCauseAndSeverity(t *testing.T) {
	expected := []Item{
		newItem(9, "f", "s[0]", "IndexError", "out of range"),
		newItem(3, "h", "int(s)", "ValueError", "invalid literal"),
		newItem(8, "g", "while True:", "hang", ""),
		newItem(7, "g", "raise Error()", "Error", ""),
		newItem(10, "f", "s[1]", "IndexError", "out of range"),
		newItem(2, "g", "raise Other()", "Other", ""),
		newItem(1, "g", "round_trip(x)", "AssertionError", ""),
		newItem(9, "f", "s[0]", "IndexError", "out of range"),
	}
	expected[1].Class, expected[2].Kind = result.ClassBug, result.KindHang
	expected[5].Class, expected[6].Class = result.ClassRaise, result.ClassProperty
	expected[7].Args = []string{"'longer'"}
	for seed := range uint64(20) {
		shuffled := slices.Clone(expected)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		Assign(shuffled)
		for i, group := range []int{1, 2, 3, 4, 1, 6, 7, 1} {
			if expected[i].Rank != i+1 || expected[i].Group != group {
				t.Fatalf("seed %d: finding %d has rank %d and group %d, expected group %d", seed, i+1, expected[i].Rank, expected[i].Group, group)
			}
		}
	}
}

func TestAssign_GroupsOnlyOneCause(t *testing.T) {
	for name, c := range map[string]struct {
		a, b      Item
		isGrouped bool
	}{
		"one callee": {
			newItem(1, "f", "int(a)", "ValueError", "invalid literal for int() with base 10: 'x'"),
			newItem(2, "g", "local_int(b, 16)", "ValueError", "invalid literal for int() with base 16: \"'\""), true,
		},
		"one callee in Lua": {
			newItem(1, "f", "s:sub(a)", "error", "/p/a.lua:1: bad argument #1 to 'sub' (number expected, got nil)"),
			newItem(2, "g", "s:sub(1, b)", "error", "/p/a.lua:2: bad argument #2 to 'sub' (number expected, got nil)"), true,
		},
		"keys in one function":     {newItem(1, "f", "a[k]", "KeyError", "'x'"), newItem(2, "f", "b[k]", "KeyError", "b'y'"), true},
		"indexes in two functions": {newItem(1, "f", "a[0]", "IndexError", "out of range"), newItem(2, "g", "b[0]", "IndexError", "out of range"), false},
		"two types":                {newItem(1, "f", "a[0]", "IndexError", "bad"), newItem(2, "f", "b[0]", "KeyError", "bad"), false},
		"two assertions":           {newItem(1, "f", "assert(a)", "error", "assertion failed!"), newItem(2, "f", "assert(b)", "error", "assertion failed!"), false},
	} {
		if Assign([]Item{c.a, c.b}); (c.a.Group == c.b.Group) != c.isGrouped {
			t.Errorf("%s: got the groups %d and %d", name, c.a.Group, c.b.Group)
		}
	}
}
