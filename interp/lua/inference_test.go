package lua_test

import (
	"encoding/json"
	"strings"
	"testing"
)

// checkGlobal returns the bounds that `chef check --global g` infers from a script, or else its error.
func checkGlobal(t *testing.T, source string) (bounds, message string) {
	t.Helper()
	p := boot(t, "lua5.4", map[string]string{"a.lua": source})
	defer p.Close() //nolint:errcheck // it only unmaps memory
	text, outcome := p.Serve(t.Context(), nil, maxSteps, "check", p.dir+"/a.lua", "global=g", p.dir)
	var parsed struct {
		Error string
		Tests []struct{ Bounds []string }
	}
	if err := json.Unmarshal(text, &parsed); err != nil {
		t.Fatalf("the check of %q ended in %+v", source, outcome)
	}
	for _, test := range parsed.Tests {
		bounds = test.Bounds[len(test.Bounds)-1]
	}
	return strings.NewReplacer("{min = -2147483648, max = 2147483647}", "", "max_size = ", "", "optional", "?").Replace(bounds), parsed.Error
}

var inferenceCases = []struct{ source, bounds string }{
	{`return g.a + 1, g["b c"] < 2`, `record{a = ?(integer), ["b c"] = ?(integer)}`},
	{`if g.a or g.b.c then end`, `record{a = ?(boolean()), b = ?(record{c = ?(boolean())})}`},
	{`local x <const> = g.a or {} return x.b == 'four' -- g.c`, `record{a = ?(record{b = ?(one_of(string{1}, "four"))})}`},
	{`local function f(x) return x.n end return -f(g.a)`, `record{a = ?(record{n = ?(integer)})}`},
	{`function later() return use(g.a) end function use(s) return s:find("abc") end`, `record{a = ?(string{3})}`},
	{`for _, v in ipairs(g.a) do print(v.n * 2) end`, `record{a = ?(list(record{n = ?(integer)}, {2}))}`},
	{`for k, v in pairs(g) do if k == "key" and v == true then break end end`, `map(one_of(string{1}, "key"), boolean(), {2})`},
	{`return g[5] .. ""`, `list(string{1}, {5})`},
	{`if g.a == "on" then return "is " .. g.a end`, `record{a = ?(one_of(string{1}, "on"))}`},
	{`if g.n > 7 then return ("%d"):format(g.n) end`, `record{n = ?(integer{min = 0, max = 8})}`},
	{`if type(g.a) == "table" then return else return g.a:upper() end`, `record{a = one_of(nil, string{2}, record{})}`},
	{`local t = {} table.insert(t, g.a) goto done ::done:: repeat local g = t[1] until g.b`, `record{a = ?(record{b = ?(boolean())})}`},
}

func TestGlobal_HasTheTypesThatItsUsesImply(t *testing.T) {
	for _, c := range inferenceCases {
		if bounds, message := checkGlobal(t, c.source); bounds != c.bounds {
			t.Errorf("%s gives %s%s, expected %s", c.source, bounds, message, c.bounds)
		}
	}
}

// FuzzInference checks that the analysis accepts every script that compiles.
func FuzzInference(f *testing.F) {
	f.Add("local v = g while v.next do v = v.next end return v.a.b, v.a[v], #v // 0x1p4 ~ 1e-3, [==[]]]==]")
	f.Add("\ufeff#!lua\r\nfunction g.a:b(...) for i = 1, 2 do self[i] = {..., [i] = 1; n = 2} end end g'x'{}")
	f.Fuzz(func(t *testing.T, source string) {
		if _, message := checkGlobal(t, source); strings.Contains(message, "/chef/lib/") {
			t.Error(message)
		}
	})
}
