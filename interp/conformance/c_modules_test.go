package conformance_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/engine/enginetest"
	"github.com/chef-symex/chef/interp/lua/puc"
)

// moduleTests holds, for each C module, the patterns of its upstream test's files, of which the first is the script, and
// what that prints last.
var moduleTests = map[string]struct {
	files    []string
	lastText string
}{
	"lpeg":  {[]string{"test.lua"}, "OK"},
	"bit":   {[]string{"bittest.lua"}, ""},
	"lfs":   {[]string{"tests/test.lua"}, "Ok!"},
	"cjson": {[]string{"tests/test.lua", "tests/*", "lua/cjson/*"}, "==> Summary"},
}

var failedCJSONCase = regexp.MustCompile(`(?m)^==> Test \[\d+\] (.*): FAIL$`)

// caseWithHole matches cjson's three cases that take the length of a list with a nil, which is shorter on Lua 5.5.
var caseWithHole = regexp.MustCompile(`^Decode \(safe\) error generation|\(nil, true\)`)

func TestCModules(t *testing.T) {
	harness, err := os.ReadFile("testdata/harness/c_module.lua")
	must(t, err)
	for _, module := range puc.CModules {
		dir := t.TempDir()
		must(t, module.Source.Unpack(t.Context(), dir, os.Stderr))
		files := map[string]string{"harness.lua": string(harness)}
		for _, name := range glob(t, dir, moduleTests[module.Name].files...) {
			content, err := fs.ReadFile(os.DirFS(dir), name)
			must(t, err)
			files[name] = string(content)
		}
		for engineName := range strings.FieldsSeq("lua5.1 lua5.4 lua5.5") {
			t.Run(module.Name+"/"+engineName, func(t *testing.T) {
				runModuleTest(t, engineName, module.Name, files)
			})
		}
	}
}

func runModuleTest(t *testing.T, engineName, moduleName string, files map[string]string) {
	instance, dir := enginetest.Boot(t, engineName, files)
	instance.Serve(t.Context(), nil, maxSteps, "load", dir+"/harness.lua", dir, dir+"/lua")
	text, outcome := instance.Serve(t.Context(), nil, 100*maxSteps, "call", "0", `"`+dir+"/"+moduleTests[moduleName].files[0]+`"`)
	var result struct{ Outcome string }
	output := string(instance.Host.Stdout().Bytes)
	if json.Unmarshal(text, &result) != nil || result.Outcome != "passed" || !strings.Contains(output, moduleTests[moduleName].lastText) {
		t.Errorf("the script ended in %s (%+v), after printing %s", text, outcome, output[max(0, len(output)-500):])
	}
	for _, match := range failedCJSONCase.FindAllStringSubmatch(output, -1) {
		if engineName != "lua5.5" || !caseWithHole.MatchString(match[1]) {
			t.Errorf("%s failed", match[1])
		}
	}
}
