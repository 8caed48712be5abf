package main

// A failure on something that CPython has and gpython lacks is no bug of the user's.

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/go-python/gpython/py"

	chef "github.com/chef-symex/chef/symapi/go"
)

const useCPython = "; use --engine cpython"

//go:embed cpython.txt
var cpythonTable string

// cpythonNames holds the names of each owner, each between spaces.
var cpythonNames = map[string]string{}

// gap is something that the code asked for, and that gpython or the sandbox lacks.
type gap struct {
	// A gap of gpython has a message, and one of the sandbox the name of a limit.
	message, limit string
	// The instruction that asked.
	frame  *py.Frame
	offset int32
}

// pendingGap is the last gap, until the next exception. It excuses only one that the same instruction raises.
var pendingGap *gap

// gapExceptions are the types of the exceptions that a gap can raise.
var gapExceptions = []*py.Type{py.AttributeError, py.ImportError, py.KeyError, py.NameError, py.OSError, py.SyntaxError}

func init() {
	for line := range strings.Lines(cpythonTable) {
		owner, names, _ := strings.Cut(strings.TrimSpace(line), " ")
		cpythonNames[owner] = " " + names + " "
	}
	py.OnMissing, py.OnSyntaxError, py.OnException = noteMissing, noteSyntaxError, attachGap
}

func isInCPython(owner, name string) bool {
	return strings.Contains(cpythonNames[owner], " "+name+" ")
}

func noteGap(format string, args ...any) {
	pendingGap = newGap(formatLocation(visitRunningFrames)+fmt.Sprintf(format, args...)+useCPython, "")
}

func newGap(message, limit string) *gap {
	result := &gap{message: message, limit: limit}
	if py.Depth > 0 {
		result.frame = py.Frames[py.Depth-1]
		result.offset = result.frame.At
	}
	return result
}

func attachGap(exception *py.Exception) {
	if pendingGap != nil && *pendingGap == *newGap(pendingGap.message, pendingGap.limit) && slices.ContainsFunc(gapExceptions, exception.Type().IsSubtype) {
		exception.Gap = pendingGap
	}
	pendingGap = nil
}

func noteMissing(owner py.Object, name string) {
	// Each name in the table would be a path. The concrete run that confirms a failure decides.
	if chef.IsSymbolicString(name) {
		return
	}
	switch owner := owner.(type) {
	case nil:
		if isInCPython("module:builtins", name) {
			noteGap("gpython lacks the built-in %s", name)
		}
	case *py.Module:
		module := owner.ModuleImpl.Info
		if module.FileDesc == "" && isInCPython("module:"+module.Name, name) || isInCPython("module", name) {
			noteGap("gpython lacks %s.%s", module.Name, name)
		}
	case *py.Type:
		// gpython makes both classes and their instances of this Go type.
		top, _, _ := strings.Cut(name, ".")
		isClass := owner.Mro != nil
		switch {
		case owner == py.ModuleType && isInCPython("import", top):
			noteGap("gpython lacks the module %s", name)
		case isClass && isInCPython("type", name):
			noteGap("gpython lacks type.%s", name)
		case isClass:
			noteMissingAttribute(owner, name)
		default:
			noteMissingAttribute(owner.Type(), name)
		}
	default:
		noteMissingAttribute(owner.Type(), name)
	}
}

func noteMissingAttribute(class *py.Type, name string) {
	for ; class != nil; class = class.Base {
		if isInCPython(class.Name, name) {
			noteGap("gpython lacks %s.%s", class.Name, name)
			return
		}
	}
}

func noteSyntaxError(err error) {
	exception := py.MakeException(err)
	pendingGap = newGap(fmt.Sprintf("%v:%v: %s: %s; gpython reads Python 3.4, so for later syntax such as f-strings use --engine cpython",
		exception.Dict["filename"], exception.Dict["lineno"], exception.Type().Name, getMessage(exception)), "")
}

// unfinishedPhrases are those in which gpython itself says that it lacks something.
var unfinishedPhrases = []string{"FIXME", "not supported yet", "mplemented", "cannot create '"}

// findGap returns the gap that raised an exception or one of its causes, or nil.
func findGap(raised *raisedError) *gap {
	for ; raised != nil; raised = raised.cause {
		exception := raised.exception
		if attached, isAttached := exception.Gap.(*gap); isAttached {
			return attached
		}
		hasPhrase := func(phrase string) bool { return strings.Contains(exception.Format, phrase) }
		if exception.Format != "" && (exception.Base == py.NotImplementedError || slices.ContainsFunc(unfinishedPhrases, hasPhrase)) {
			return &gap{message: fmt.Sprintf("%sgpython cannot do this (%s)%s", formatLocation(raised.stack), getMessage(exception), useCPython)}
		}
		if unset := findUnsetVariable(raised); unset != nil {
			return unset
		}
	}
	return nil
}
