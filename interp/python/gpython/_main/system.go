package main

// The functions of the library whose results depend on the user's machine.

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/go-python/gpython/py"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

const maxSimulatedText = 32

var (
	// unsetVariables holds the latest reads of a variable that the sandbox lacks, in this call.
	unsetVariables []*gap
	// simulatedCommands holds the words of the commands that a simulation has run.
	simulatedCommands []string
	simulatedPID      py.Object
)

func init() {
	py.Environment = py.GetModuleImpl("os").Globals["environ"].(py.StringDict)
	py.OnEnvironmentRead, py.OnOpen = readVariable, checkOpenedPath
	wrapFunctions("os", wrapGetenv, "getenv")
	wrapFunctions("os", wrapGetpid, "getpid")
	wrapFunctions("os", wrapSystem, "system")
	wrapFunctions("time", wrapClock, "time", "time_ns")
}

// readVariable precedes a read of the environment. A simulation sets a variable that the user's environment has.
func readVariable(name string) {
	const maxReads = 64
	maskedName := driver.MaskSymbolic(name)
	if py.Environment[maskedName] != nil {
		return
	}
	if chef.UnsetVariable(name) {
		value := string(chef.Sequence[byte](0, maxSimulatedText, []chef.Range{{Low: 1, High: 0x7f}}))
		py.Environment[maskedName] = py.String(value)
		_ = os.Setenv(maskedName, value)
		return
	}
	pendingGap = newGap("", "the environment variable "+maskedName)
	unsetVariables = append(unsetVariables[max(0, len(unsetVariables)-maxReads):], pendingGap)
}

// findUnsetVariable returns the gap for a use of None on a line that has read an unset variable, or nil.
func findUnsetVariable(raised *raisedError) *gap {
	if len(unsetVariables) == 0 || raised.exception.Format == "" || !strings.Contains(driver.MaskSymbolic(getMessage(raised.exception)), "NoneType") {
		return nil
	}
	for _, read := range unsetVariables {
		if (codeLocation{read.frame.Code, read.offset}).describe() == raised.stack.GetInnermost() {
			return read
		}
	}
	return nil
}

func wrapGetenv(args py.Tuple, _ py.StringDict, callStock func(py.Tuple) (py.Object, error)) (py.Object, error) {
	if len(args) > 0 && args[0].Type() == py.StringType {
		readVariable(string(args[0].(py.String)))
	}
	return callStock(args)
}

func wrapGetpid(args py.Tuple, _ py.StringDict, callStock func(py.Tuple) (py.Object, error)) (py.Object, error) {
	const maxPID = 1 << 22
	if !chef.Unmodeled("os.getpid") {
		return callStock(args)
	}
	if simulatedPID == nil {
		simulatedPID = py.Int(chef.Integer(2, maxPID))
	}
	return simulatedPID, nil
}

func wrapClock(args py.Tuple, _ py.StringDict, callStock func(py.Tuple) (py.Object, error)) (py.Object, error) {
	chef.Unmodeled("the sandbox's fixed clock")
	return callStock(args)
}

// wrapSystem simulates a command that succeeds. On stock, one that fails raises OSError, as it does in the sandbox.
func wrapSystem(args py.Tuple, _ py.StringDict, callStock func(py.Tuple) (py.Object, error)) (py.Object, error) {
	if len(args) != 1 || args[0].Type() != py.StringType {
		return callStock(args)
	}
	if !chef.Unmodeled("os.system") {
		pendingGap = newGap("", "os.system")
		return callStock(args)
	}
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t\n/<>|;&'\"", c) }
	simulatedCommands = append(simulatedCommands, strings.FieldsFunc(driver.MaskSymbolic(string(args[0].(py.String))), isSeparator)...)
	return py.Int(0), nil
}

// checkOpenedPath notes a missing system file. A process may have written any file, and its simulation writes none.
func checkOpenedPath(path string, err error) {
	path = driver.MaskSymbolic(path)
	isMissing := errors.Is(err, fs.ErrNotExist)
	isNamed := slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return slices.Contains(simulatedCommands, name) })
	switch {
	case isNamed:
		driver.ReportLimit("a file that a process may have written")
	case isMissing && driver.IsSystemPath(path):
		pendingGap = newGap("", "a file outside the sandbox")
	case isMissing && simulatedCommands != nil:
		pendingGap = newGap("", "a file that a process may have written")
	}
}
