package puc_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
)

// layoutProgram applies one operation to a table for each pair of bytes, and prints its border and its order.
const layoutProgram = `return function(program, uses_strings)
  local t, borders = {}, {}
  for i = 1, #program - 1, 2 do
    local operation, operand = program:byte(i, i + 1)
    if operation == 0 then t[operand] = true
    elseif operation == 1 then t[operand] = nil
    elseif operation == 2 then t[#t + 1] = true
    elseif operation == 3 then t[operand * 1000003 * 4099 - 2 ^ 33] = true
    elseif operation == 4 then t[operand + 0.25] = true
    elseif operation == 5 then borders[#borders + 1] = t[operand] and #t or -#t
    elseif operation == 6 then t[-operand] = true
    elseif uses_strings then t[program:sub(i, i + 1):rep(i % 7 * 5 + 1)] = operation == 7 or nil
    end
  end
  io.write(table.concat(borders, " "), " #", #t)
  for key in pairs(t) do io.write(" ", type(key) == "string" and key:byte(2) .. "x" .. #key or key) end
  io.write("\n")
  io.stdout:flush()
end`

func generateLayoutPrograms() (programs []string) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 120 {
		program := make([]byte, 2*(1+random.IntN(24)))
		for i := 0; i < len(program); i += 2 {
			program[i], program[i+1] = []byte{0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 5, 5, 6, 7, 7, 8}[random.IntN(16)], byte(random.IntN(12))
		}
		programs = append(programs, string(program))
	}
	return programs
}

func TestOrder_AgreesWithStockOrIsReported(t *testing.T) {
	programs, script := generateLayoutPrograms(), `local run = require "layout"`
	for _, program := range programs {
		script += "\nrun(string.char(" + strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", []byte(program)), "[]"), " ", ",") + `), _VERSION == "Lua 5.1")`
	}
	files := map[string]string{"layout.lua": layoutProgram, "stock.lua": script, "a.lua": header + `local run = require "layout"
chef.test("deterministic", chef.string{max_size = 48}, function(s) run(s, _VERSION == "Lua 5.1") end)
chef.test("strings", chef.string{max_size = 48}, function(s) run(s, true) end)`}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		stockLines := strings.SplitAfter(l.runOnStock("stock.lua"), "\n")
		l.load("a.lua")
		clean := l.Snapshot()
		runInexactly, runExactly := l.newSymbolicRunner(clean, guest.Optimize), l.newSymbolicRunner(clean, guest.Optimize|guest.ExactOrder)
		differenceCount := 0
		for i, program := range programs {
			for test := range 2 {
				l.Host.ClearOutput()
				concrete := l.Run(t.Context(), test, encodeText(program), maxSteps)
				expected := string(l.Host.Stdout().Bytes)
				// On Lua 5.5 the seed also steers the search for a border in the hash part.
				if test == 0 && (l.name != "lua5.5" || concrete.Orders != guest.SeededOrder) {
					expect(t, fmt.Sprintf("the concrete run of %q", program), []any{expected, concrete.Orders}, []any{stockLines[i], guest.Order(0)})
				}
				exact, outcome := runExactly(test, encodeText(program))
				expect(t, fmt.Sprintf("the exact run of %q", program), []any{exact, outcome.Orders & guest.SymbolicOrder}, []any{expected, guest.Order(0)})
				inexact, outcome := runInexactly(test, encodeText(program))
				if inexact != expected {
					differenceCount++
					expect(t, fmt.Sprintf("the order that %q reports", program), outcome.Orders&guest.SymbolicOrder, guest.SymbolicOrder)
				}
			}
		}
		if differenceCount == 0 {
			t.Error("no program has another order without ExactOrder")
		}
	})
}

// Each statement sets `result` from the table t, whose keys are seeded on Lua 5.4.
var traversals = []struct {
	statement  string
	isObserved bool
}{
	{`result = next(t) == nil`, false},
	{`result = not next(t)`, false},
	{`if next(t) then result = 1 end`, false},
	{`local key = next(t) if key ~= nil then result = 1 end`, false},
	{`result = next(t) and "full" or "empty"`, false},
	{`for _ in pairs(t) do result = 1 break end`, false},
	{`for _ in pairs({1, 2, 3, one = 1}) do result = tostring(result) end`, false},
	{`local count = 0 for _ in pairs(t) do count = count + 1 end result = count`, false},
	{`local count = 0 for _, v in pairs(t) do if v > 2 then count = count + 1 end end result = count`, false},
	{`local sum = 0 for _, v in pairs(t) do sum = sum + v end result = sum`, false},
	{`local found = false for _, v in pairs(t) do if v == 3 then found = true end end result = found`, false},
	{`result = {} for k, v in pairs(t) do result[k] = v * 2 end`, false},
	{`result = {a = 0} for k in pairs(t) do if result[k] == nil then result[k] = t[k] end end`, false},
	{`result = {} for k, v in next, t do if type(v) == "number" then result[k] = k:upper() end end`, false},
	{`result = {} for k, v in pairs(t) do result[v] = k end`, false},
	{`result = {} for _, v in pairs({a = 1, b = 1}) do result[v] = true end`, false},
	{`for k in pairs(t) do t[k] = nil end result = t`, false},
	{`local keys = {} for k in pairs(t) do keys[#keys + 1] = k end table.sort(keys) result = keys`, false},
	{`local keys = {} for k in pairs(t) do table.insert(keys, k .. t[k]) end table.sort(keys) result = keys`, false},
	{`local keys, n = {}, 0 for k in pairs(t) do n = n + 1 keys[n] = k end table.sort(keys) result = keys`, false},
	{`t[1], t[2] = 1, 2 result = #t`, false},

	{`result = next(t)`, true},
	{`result = next(t) or "empty"`, true},
	{`result = select(2, next(t))`, true},
	{`result = next(t, "a")`, true},
	{`result = select(2, pcall(next, t))`, true},
	{`local key = next(t) if key then result = (function() return key end)() end`, true},
	{`for k in pairs(t) do result = k end`, true},
	{`for k in pairs(t) do result = k break end`, true},
	{`result = "" for k in pairs(t) do result = result .. k end`, true},
	{`local sum = 0 for _, v in pairs({a = 1e100, b = 1, c = -1e100}) do sum = sum + v end result = sum`, true},
	{`local n = 0 result = {} for k in pairs(t) do n = n + 1 result[k] = n end`, true},
	{`result = {} for k in pairs(t) do result[k] = result.a or 0 result[k] = result[k] + 1 end`, true},
	{`result = {} for k, v in pairs({a = 1, b = 1, c = 1}) do result[v] = k end`, true},
	{`result = {} for k, v in pairs({a = "b", b = "c", c = "a"}) do result[k] = not result[v] end`, true},
	{`result = {} for k in pairs(t) do result[#result + 1] = k end`, true},
	{`local keys = {} for k in pairs(t) do keys[#keys + 1] = k end result = table.concat(keys)`, true},
	{`local keys = {} for k in pairs(t) do keys[#keys + 1] = k .. #keys end table.sort(keys) result = keys`, true},
	{`local keys = {} for k in pairs(t) do table.insert(keys, k) end table.sort(keys, function() end) result = keys`, true},
	{`local keys = {} for _, v in pairs({a = 1, b = 1.0}) do keys[#keys + 1] = v end table.sort(keys) result = keys`, true},
	{`local log = setmetatable({}, {__newindex = function(_, k) result = k end}) for k in pairs(t) do log[k] = 1 end`, true},
	{`result = select(2, pcall(function() for k, v in pairs({a = true, b = {}}) do t[k] = v + 1 end end)):match("boolean")`, true},
	{`local copy = {} for k, v in pairs(t) do copy[v * 5 + 1] = k end result = next(copy)`, true},
	{`local copy = {} for k, v in pairs({a = 4, b = 7, c = 10}) do copy[v] = k end result = next(copy)`, true},
	{`local n = 0 for _ in pairs(t) do n = n + 1 t.a, t.b = nil end result = n`, true},
	{`t.a, t.b, t.c = nil t[3] = 3 t[4] = 4 t[1] = 1 result = #t`, true},
}

// The oracle is the stock interpreter, which has a new seed in each process.
func TestOrder_IsReportedOnlyIfObserved(t *testing.T) {
	source := header + `local encode = require("chef.literal").encode` + "\n"
	for i, c := range traversals {
		source += fmt.Sprintf("chef.test('%d', function()\nlocal t, result = {a = 1, b = 2, c = 3, d = 4}\n%s\nprint(encode(result)) end)\n", i, c.statement)
	}
	files := map[string]string{"a.lua": source, "stock.lua": `dofile "a.lua" for _, test in ipairs(require("chef").tests) do test.body() end`}
	forEachVersion(t, files, func(t *testing.T, l *lua) {
		stockResults, engineResults := make([]map[string]bool, len(traversals)), make([]map[string]bool, len(traversals))
		for i := range traversals {
			stockResults[i], engineResults[i] = map[string]bool{}, map[string]bool{}
		}
		for seed := range uint32(48) {
			stockLines, seeded := strings.SplitAfter(l.runOnStock("stock.lua"), "\n"), l.boot(t, l.dir, seed)
			seeded.load("a.lua")
			for i, c := range traversals {
				seeded.Host.ClearOutput()
				result, expected := seeded.must(nil, "run", strconv.Itoa(i)), guest.Order(0)
				if c.isObserved && l.name != "lua5.1" {
					expected = guest.SeededOrder
				}
				if seed == 0 {
					expect(t, c.statement, []any{result.Outcome, result.orders}, []any{"passed", expected})
				}
				stockResults[i][stockLines[i]], engineResults[i][string(seeded.Host.Stdout().Bytes)] = true, true
			}
			_ = seeded.Close()
		}
		for i, c := range traversals {
			if c.isObserved && l.name != "lua5.1" {
				varies := len(engineResults[i]) > 1 || l.name == "lua5.5" && len(stockResults[i]) == 1
				expect(t, "whether the seed changes "+c.statement, varies, true)
			} else {
				expect(t, "the results of "+c.statement, engineResults[i], stockResults[i])
			}
		}
	})
}

func TestOrder_OfAddressesVariesWithTheSeed(t *testing.T) {
	const tests = header + `chef.test("t", function()
  local t = {}
  for i = 1, 6 do t[{}] = i end
  for _, i in pairs(t) do io.write(i) end
end)`
	forEachVersion(t, map[string]string{"a.lua": tests}, func(t *testing.T, l *lua) {
		orders := map[string]bool{}
		for seed := range uint32(4) {
			seeded := l.boot(t, l.dir, seed)
			seeded.load("a.lua")
			expect(t, "the kind", seeded.Run(t.Context(), 0, input.Input{}, maxSteps).Orders, guest.AddressOrder)
			orders[string(seeded.Host.Stdout().Bytes)] = true
		}
		expect(t, "the number of orders", len(orders), 4)
	})
}
