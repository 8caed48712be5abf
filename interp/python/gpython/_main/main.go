// The image of gpython: the driver, and a chef module in Go, as gpython cannot run the one in symapi/python.
package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-python/gpython/py"
	_ "github.com/go-python/gpython/stdlib"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

var (
	context py.Context
	tests   []*test
	// deferredWords holds the arguments of the request defer, or nil.
	deferredWords []string
)

func init() {
	driver.Interpreter.Run, driver.Interpreter.Serve, driver.Interpreter.Running = run, serve, visitRunningFrames
}

func main() {}

func run(index int) (chef.Outcome, uint64) {
	if deferredWords != nil {
		return runDeferred()
	}
	t := tests[index]
	return t.run(t.draw())
}

// runDeferred serves the requests of defer, each of which follows its length. The last is a call.
func runDeferred() (chef.Outcome, uint64) {
	for words := deferredWords; ; {
		length, _ := strconv.Atoi(words[0])
		request := words[1 : 1+length]
		if words = words[1+length:]; len(words) == 0 {
			t := getTest(request[1])
			return t.run(t.evaluate(request[2:]))
		}
		serve(strings.Join(request, "\x00"))
	}
}

func (t *test) run(arguments py.Tuple) (chef.Outcome, uint64) {
	result := t.call(arguments)
	if result.outcome != chef.Failed {
		return result.outcome, 0
	}
	return chef.Failed, result.failure.GetKey()
}

// refusal is the panic that replies to a request with an error.
type refusal string

func refuse(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

func serve(request string) (reply string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			reply = driver.FormatError(formatLocation(visitRunningFrames) + string(cause))
		default:
			reply = driver.FormatError(fmt.Sprintf("%sgpython panicked: %v", formatLocation(visitRunningFrames), cause))
		}
		py.Depth = 0
	}()
	pendingGap = nil
	words := strings.Split(strings.TrimSuffix(request, "\x00"), "\x00")
	verb, args := words[0], words[1:]
	switch {
	case verb == "version" && len(args) == 1:
		// What CPython has and gpython lacks is a gap in any version.
		return "{}"
	case verb == "load" && len(args) >= 1:
		return installTests(load(args[0], args[1:]))
	case verb == "check" && len(args) >= 2:
		return installTests([]*test{check(args[0], args[1], args[2:])})
	case verb == "defer":
		deferredWords = args
		return "{}"
	case verb == "order":
		orderTests(args)
		return "{}"
	case verb == "describe" && len(args) == 1:
		t := getTest(args[0])
		return `{"args":` + formatArray(t.formatLiterals(t.draw()), driver.Quote) + `}`
	case verb == "run" && len(args) == 1:
		t := getTest(args[0])
		return t.call(t.draw()).formatJSON()
	case verb == "call" && len(args) >= 1:
		t := getTest(args[0])
		return t.call(t.evaluate(args[1:])).formatJSON()
	case verb == "bind" && len(args) >= 1:
		t := getTest(args[0])
		t.evaluate(args[1:])
		t.boundLiterals = args[1:]
		return "{}"
	case verb == "encode" && len(args) >= 1:
		t := getTest(args[0])
		return t.encodeValues(t.strategies, t.evaluate(args[1:]))
	case verb == "sample" && len(args) == 2:
		return getTest(args[0]).encodeSample(args[1])
	case verb == "extract" && len(args) >= 1:
		return getTest(args[0]).extractSample(args[1:])
	case verb == "grow" && len(args) == 2:
		t := getTest(args[0])
		t.fitSamples(args[1])
		return formatTests([]*test{t})
	}
	return driver.FormatError(fmt.Sprintf("unknown request %.80q", request))
}

func getTest(index string) *test {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(tests) {
		refuse("there is no test %s", index)
	}
	return tests[i]
}

// orderTests gives each test the index of its name. A name with no test gets one that passes.
func orderTests(names []string) {
	ordered := make([]*test, len(names))
	for i, name := range names {
		ordered[i] = &test{name: name, body: func(py.Tuple) error { return nil }}
		if index := slices.IndexFunc(tests, func(t *test) bool { return t.name == name }); index >= 0 {
			ordered[i] = tests[index]
		}
	}
	tests = ordered
}

func installTests(loaded []*test) string {
	tests = loaded
	return formatTests(tests)
}

func formatTests(list []*test) string {
	formatStrings := func(texts []string) string { return formatArray(texts, driver.Quote) }
	return `{"tests":` + formatArray(list, func(t *test) string {
		sampleParameter := ""
		if index, _ := findText(t.strategies); index >= 0 {
			sampleParameter = t.parameters[index]
		}
		return fmt.Sprintf(`{"name":%s,"parameters":%s,"bounds":%s,"stated_bounds":%s,"has_grown":%t,"examples":%s,`+
			`"sample_parameter":%s,"corpus":%s,"dictionaries":%s}`,
			driver.Quote(t.name), formatStrings(t.parameters), formatStrings(t.describeBounds(true)), formatStrings(t.describeBounds(false)),
			t.hasGrown, formatArray(t.examples, formatStrings), driver.Quote(sampleParameter), formatStrings(t.corpusPaths), formatStrings(t.dictionaryPaths))
	}) + `}`
}

func formatArray[T any](items []T, encode func(T) string) string {
	return "[" + join(items, ",", encode) + "]"
}

func join[T any](items []T, separator string, encode func(T) string) string {
	encoded := make([]string, len(items))
	for i, item := range items {
		encoded[i] = encode(item)
	}
	return strings.Join(encoded, separator)
}
