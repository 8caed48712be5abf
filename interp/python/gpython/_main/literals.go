package main

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-python/gpython/py"
)

const maxLiteralDepth = 32

func (t *test) formatLiterals(values py.Tuple) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = t.formatLiteral(value, 0)
	}
	return texts
}

// formatLiteral returns source that gpython and CPython both evaluate to the value, in the test's module.
func (t *test) formatLiteral(value py.Object, depth int) string {
	if depth > maxLiteralDepth {
		refuse("%s: a value holds itself, or has over %d levels", t.name, maxLiteralDepth)
	}
	inner := func(item py.Object) string { return t.formatLiteral(item, depth+1) }
	switch value := value.(type) {
	case py.NoneType, py.Bool, py.Int, *py.BigInt, py.String, py.Bytes:
		return must(py.ReprAsString(value))
	case py.Float:
		text := strconv.FormatFloat(float64(value), 'g', -1, 64)
		if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
			return "float('" + strings.ToLower(text) + "')"
		} else if !strings.ContainsAny(text, ".e") {
			return text + ".0"
		}
		return text
	case *py.List:
		return "[" + join(value.Items, ", ", inner) + "]"
	case py.Tuple:
		if len(value) == 1 {
			return "(" + inner(value[0]) + ",)"
		}
		return "(" + join(value, ", ", inner) + ")"
	case py.StringDict:
		return "{" + join(slices.Sorted(maps.Keys(value)), ", ", func(key string) string {
			return inner(py.String(key)) + ": " + inner(value[key])
		}) + "}"
	}
	for _, namespace := range []py.StringDict{t.namespace, context.Store().Builtins.Globals} {
		if name := findName(value, namespace); name != "" {
			return name
		}
	}
	panic(refusal(t.name + ": a " + value.Type().Name + " cannot be written in a report; give it a name in the module"))
}

func evaluate(source string, namespace py.StringDict) (py.Object, error) {
	code, err := py.Compile(source, py.LiteralFile, py.EvalMode, 0, true)
	if err != nil {
		return nil, err
	}
	return context.RunCode(code, namespace, namespace, nil)
}

func (t *test) evaluate(literals []string) py.Tuple {
	if len(literals) != len(t.parameters) {
		refuse("%s takes %d arguments, not %d", t.name, len(t.parameters), len(literals))
	}
	values := make(py.Tuple, len(literals))
	for i, literal := range literals {
		var err error
		values[i], err = evaluate(literal, t.namespace)
		if err != nil {
			exception := unpackError(err, nil).exception
			refuse("cannot evaluate %.80s: %s: %s", literal, exception.Type().Name, getMessage(exception))
		}
	}
	return values
}
