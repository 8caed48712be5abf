package export

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"text/template"

	"github.com/chef-symex/chef/symapi"
)

var (
	luaString  = regexp.MustCompile(`"([ !#-\[\]-~]|\\[\d"\\nrt])*"`)
	luaPlain   = regexp.MustCompile(`^([][(){}=, ./+-]|\w+ =|\d[\de]*|nil|true|false)+$`)
	luaRequire = regexp.MustCompile(`require "chef\.(\w+)"`)
)

var luaModulesByKind = map[Kind][]string{
	Declared: {"chef"}, Function: {"callee"}, Pair: {"callee", "difference"}, Script: {"redis", "script_system", "text_search"},
}

func luaSyntax() template.FuncMap {
	return template.FuncMap{"quote": luaQuote, "quoted": listOf(luaQuote), "values": listOf(luaValue), "modules": luaModules}
}

// luaQuote uses only the escapes that Lua 5.1 has.
func luaQuote(s string) string {
	out := []byte{'"'}
	for _, b := range []byte(s) {
		if b == '"' || b == '\\' {
			out = append(out, '\\', b)
		} else if b < ' ' || b > '~' {
			out = fmt.Appendf(out, `\%03d`, b)
		} else {
			out = append(out, b)
		}
	}
	return string(out) + `"`
}

// luaValue writes a literal as it is if it has the form that Chef writes. A line added by hand may hold any other.
func luaValue(literal string) string {
	bare := luaString.ReplaceAllString(literal, "0")
	if luaPlain.MatchString(bare) && isOneValue(bare) && !strings.Contains(bare, "--") {
		return literal
	}
	return "evaluate(" + luaQuote(literal) + ")"
}

// luaModules returns statements that store in the table `modules` those of the chef package that some tests need.
func luaModules(tests []Test) (string, error) {
	names := []string{"replay"}
	for _, t := range tests {
		names = append(names, luaModulesByKind[t.Kind]...)
	}
	var statements strings.Builder
	isDefined := map[string]bool{}
	var define func(name string) error
	define = func(name string) error {
		if isDefined[name] {
			return nil
		}
		isDefined[name] = true
		source, err := fs.ReadFile(symapi.Lua, strings.Replace("lua/chef/"+name+".lua", "chef/chef", "chef", 1))
		for _, match := range luaRequire.FindAllSubmatch(source, -1) {
			err = errors.Join(err, define(string(match[1])))
		}
		fmt.Fprintf(&statements, "\nmodules.%s = (function()\n%send)()\n", name, luaRequire.ReplaceAll(source, []byte("modules.$1")))
		return err
	}
	for _, name := range names {
		if err := define(name); err != nil {
			return "", err
		}
	}
	return statements.String(), nil
}
