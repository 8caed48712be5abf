package lua

// The requests and runs of docs/engines.md, which are passed on to the Lua module chef.driver.

import (
	"fmt"
	"strings"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

// boot loads the chef module. That takes its library functions as it loads, so it alone gets a debug.getinfo that acts
// as PUC Lua's does.
const boot = `
local getinfo, find = debug.getinfo, string.find
function debug.getinfo(...)
  local info = getinfo(...)
  if info and find(info.source, "^/") then
    info.source = "@" .. info.source
  end
  return info
end
package.path = "/chef/lib/?.lua"
local driver = require "chef.driver"
debug.getinfo = getinfo
return driver.run, driver.serve
`

// The indexes of chef.driver's functions on the main thread's stack.
const runIndex, serveIndex = 1, 2

var mainThread *LState

func startInterpreter() {
	L := NewState()
	L.Panic = panicWithoutTraceback
	mainThread, running = L, L
	errorFunction, assertFunction = L.GetGlobal("error"), L.GetGlobal("assert")
	markLibraryTables(L)
	openNative(L)
	chunk, err := L.Load(strings.NewReader(boot), chefModuleSource+"/boot")
	if err != nil {
		panic(err)
	}
	L.Push(chunk)
	L.Call(0, 2)
}

// callDriver calls a function of chef.driver. After a panic it calls onPanic, while the frames are still there.
func callDriver(index int, argument LValue, onPanic func(cause any)) (first, second LValue) {
	L := mainThread
	L.Push(L.Get(index))
	L.Push(argument)
	L.callCatching(1, 2, func(cause any) {
		isTracing = false
		onPanic(cause)
	})
	first, second = L.Get(serveIndex+1), L.Get(serveIndex+2)
	L.SetTop(serveIndex)
	return first, second
}

var crash = driver.Failure{Type: driver.CrashType, Stack: ChefRunning, IsCrash: true}

// ChefRun is chef_run.
func ChefRun(test int) (outcome chef.Outcome, key uint64) {
	first, second := callDriver(runIndex, LNumber(test), func(cause any) {
		outcome = chef.Unsupported
		if isCrash(cause) {
			outcome, key = chef.Failed, crash.GetKey()
		}
	})
	if number, hasReturned := first.(LNumber); hasReturned {
		return chef.Outcome(number), uint64(second.(LNumber))
	}
	return outcome, key
}

// ChefServe is chef_serve.
func ChefServe(request string) (reply string) {
	if mainThread == nil {
		startInterpreter()
	}
	isTest := strings.HasPrefix(request, "run\x00") || strings.HasPrefix(request, "call\x00")
	result, _ := callDriver(serveIndex, LString(request), func(cause any) {
		if isTest {
			reply = crash.FormatResult(fmt.Sprint(cause))
		} else {
			frame := crash.Stack.GetInnermost()
			reply = driver.FormatError(fmt.Sprintf("%s:%d: GopherLua panicked: %v", frame.File, frame.Line, cause))
		}
	})
	if text, hasReturned := result.(LString); hasReturned {
		return string(text)
	}
	return reply
}
