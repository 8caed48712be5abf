// The image of GopherLua. Its driver is in the patched package, whose frames it reads.
package main

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/chef-symex/chef/interp/goguest/driver"
)

func init() {
	driver.Interpreter.Run, driver.Interpreter.Serve, driver.Interpreter.Running = lua.ChefRun, lua.ChefServe, lua.ChefRunning
}

func main() {}
