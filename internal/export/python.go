package export

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"golang.org/x/text/unicode/norm"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
	"github.com/chef-symex/chef/symapi"
)

var (
	pythonString = regexp.MustCompile(`b?('([^'\\]|\\.)*'|"([^"\\]|\\.)*")`)
	pythonPlain  = regexp.MustCompile(`^([][(){}:, .+-]|\d[\da-fx]*|None|True|False)+$`)
	pythonHeader = regexp.MustCompile(`\A""".*\n((import |from ).*\n|\n)*`)
	notInName    = regexp.MustCompile(`[^\pL\p{Nd}\p{Mn}\p{Mc}]+`)
)

func pythonSyntax() template.FuncMap {
	taken := map[string]bool{}
	return template.FuncMap{
		// Python reads Go's escapes alike.
		"quote": strconv.Quote, "quoted": listOf(strconv.Quote), "values": listOf(pythonValue), "module": pythonModule,
		"options": formatPythonOptions, "library": packLibrary,
		"identifier": func(t Test) string {
			name := strings.TrimPrefix(t.Name, "test_")
			if t.Kind != Declared {
				name = t.Title
			}
			// Python compares names in this form.
			name = "test_" + strings.Trim(notInName.ReplaceAllString(norm.NFKC.String(name), "_"), "_")
			unique := name
			for n := 2; taken[unique]; n++ {
				unique = fmt.Sprint(name, "_", n)
			}
			taken[unique] = true
			return unique
		},
	}
}

// pythonValue writes a literal as it is if it is plain data. Any other is evaluated later, in the test's module.
func pythonValue(literal string) string {
	bare := pythonString.ReplaceAllString(literal, "0")
	isTripleQuoted := strings.Contains(literal, `'''`) || strings.Contains(literal, `"""`)
	if text.Escape(literal) == literal && !isTripleQuoted && pythonPlain.MatchString(bare) && isOneValue(bare) {
		return literal
	}
	return "Source(" + strconv.Quote(literal) + ")"
}

// formatPythonOptions returns the keyword arguments of a case that needs more than one call in any process.
func formatPythonOptions(c Case) (options string) {
	if len(c.EarlierCalls) > 0 {
		calls := make([]string, len(c.EarlierCalls))
		for i, args := range c.EarlierCalls {
			calls[i] = "[" + listOf(pythonValue)(args) + "]"
		}
		options += ", earlier_calls=[" + strings.Join(calls, ", ") + "]"
	}
	if c.HashSeed != nil {
		options += fmt.Sprint(", hash_seed=", *c.HashSeed)
	}
	if c.Kind == result.KindMemory {
		options += ", is_memory=True"
	}
	if c.needsLibrary() {
		options += ", needs_library=True"
	}
	return options
}

// pythonModule returns what follows the imports in a module of the chef package.
func pythonModule(name string) (string, error) {
	source, err := fs.ReadFile(symapi.Python, "python/chef/"+name+".py")
	return strings.TrimSpace(pythonHeader.ReplaceAllString(string(source), "")), err
}
