package puc_test

import (
	"cmp"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
)

func TestMemory_RequestOver2GiBEndsTheRun(t *testing.T) {
	const tests = header + `chef.test("t", chef.string{max_size = 200}, function(code)
  big = ("x"):rep(2 ^ 24)
  assert(pcall(assert((loadstring or load)(code))))
end)`
	const oversized, limited, refused = "oversized", "limited", "refused"
	cases := []struct{ code, on51, on54 string }{
		{`big:rep(200)`, oversized, refused},
		{`("x"):rep(2 ^ 31 - 1)`, oversized, oversized},
		{`("x"):rep(2 ^ 30)`, limited, limited},
		{`local t = {} for i = 1, 200 do t[i] = big end table.concat(t)`, oversized, oversized},
		{`local t = {} for i = 1, 200 do t[i] = "" end table.concat(t, big)`, oversized, oversized},
		{`local t = {} for i = 1, 200 do t[i] = big end t[2] = {} table.concat(t)`, refused, refused},
		{`local t = {} for i = 1, 100 do t[i] = big end table.concat(t)`, limited, limited},
		{`(loadstring or load)("local b = big return b" .. (" .. b"):rep(150))()`, oversized, oversized},
		{`string.pack("c2000000000c2000000000", "", "")`, refused, oversized},
		{`string.pack("c1000000000", "")`, refused, limited},
		{`io.tmpfile():read(2 ^ 40):len()`, refused, oversized},
	}
	// Lua 5.5 refuses no string below 2^63 bytes, and allocates each field of string.pack at once.
	on55 := map[string]string{`big:rep(200)`: oversized, `string.pack("c2000000000c2000000000", "", "")`: limited}
	forEachVersion(t, map[string]string{"a.lua": tests}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		clean := l.Snapshot()
		for _, c := range cases {
			l.Restore(clean)
			outcome, actual := l.Run(t.Context(), 0, encodeText(c.code), maxSteps), "unexpected"
			switch {
			case outcome.Status == guest.Oversized && outcome.Key > guest.MaxAllocation:
				actual = oversized
				expect(t, "the depth of the stack of "+c.code, len(l.must(nil, "where").Stack) >= 2, true)
			case outcome.Status == guest.Failed && outcome.Limit == "memory":
				actual = limited
			case outcome.Status == guest.Failed:
				actual = refused
			}
			expected := map[string]string{"lua5.1": c.on51, "lua5.4": c.on54, "lua5.5": cmp.Or(on55[c.code], c.on54)}
			expect(t, c.code, actual, expected[l.name])
		}
	})
}

func TestMemory_LargeStringsAgreeWithStock(t *testing.T) {
	const script = `local function show(text) print(#text, text:sub(1, 9), text:sub(65530, 65545), text:sub(-9)) end
show(("abc"):rep(30000))
show(("abc"):rep(30001, "-+"))
show(("ab"):rep(40000):rep(1, "-"))
if string.pack then show((string.pack("!4 c70001 i4 z", "abc", 0x41424344, "end"):gsub("\0", "."))) end
print(select(2, pcall(string.rep, "x", {})))
print(string.dump(function() end):byte(1, 12))`
	forEachVersion(t, map[string]string{"a.lua": script}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		expectSameLines(t, "the image", string(l.Host.Stdout().Bytes), l.runOnStock("a.lua"))
	})
}

func TestMemory_LimitOfLoadingAppliesToEachCall(t *testing.T) {
	const tests = header + `pcall(string.rep, "x", 2 ^ 30) chef.test("t", function() end)`
	forEachVersion(t, map[string]string{"a.lua": tests}, func(t *testing.T, l *lua) {
		l.load("a.lua")
		expect(t, "the limit", l.must(nil, "run", "0").limit, "memory")
	})
}
