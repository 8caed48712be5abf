package py

// What the interpreter tells the driver, and the features that Chef adds to it.

import (
	"reflect"
	"strings"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

// LiteralFile is the name of the source that the driver evaluates.
const LiteralFile = "<literal>"

const additionSuffix = ", which stock gpython lacks"

var (
	// OnMissing is called when a name is not found. The owner is nil for a global name, or ModuleType for an import.
	OnMissing = func(owner Object, name string) {}
	// OnSyntaxError is called when an imported file does not compile.
	OnSyntaxError = func(error) {}
	// OnOpen is called after an attempt to open a file or to list a directory.
	OnOpen = func(path string, err error) {}
	// OnException is called when an instruction of the innermost frame raises an exception.
	OnException = func(*Exception) {}
	// OnEnvironmentRead is called before a name is looked up in Environment, which is os.environ.
	OnEnvironmentRead = func(name string) {}
	Environment       StringDict

	// TestFile is the path of the test file. It may use the features that Chef adds, as it never runs on stock.
	TestFile string
	// compiledFile is the name of the source that was last given to the compiler.
	compiledFile string
)

func noteFailedImport(name string, err error) {
	// An error of the module's own code would be an ExceptionInfo.
	exception, isException := err.(*Exception)
	if isException && exception.Base == FileNotFoundError {
		OnMissing(ModuleType, name)
	} else if isException && exception.Dict["lineno"] != nil {
		OnSyntaxError(err)
	}
}

func (d StringDict) isEnvironment() bool {
	return len(d) == len(Environment) && reflect.ValueOf(d).Pointer() == reflect.ValueOf(Environment).Pointer()
}

// useAddition reports that the running code uses a feature that Chef adds, and whether that is to work.
func useAddition(feature string) bool {
	return isRunningTestFile() || driver.UseExtension(feature+additionSuffix)
}

// noteAddition is useAddition for a feature that always works.
func noteAddition(feature string) {
	if !isRunningTestFile() {
		chef.Unmodeled(feature + additionSuffix)
	}
}

// isRunningTestFile counts a literal or an annotation that the driver evaluates as part of that file.
func isRunningTestFile() bool {
	return Depth == 0 || Frames[Depth-1].Code.Filename == TestFile || Frames[Depth-1].Code.Filename == LiteralFile
}

// NoteAddedSyntax is called when the compiler meets syntax that Chef adds.
func NoteAddedSyntax(feature string) {
	if compiledFile != TestFile {
		chef.Unmodeled(feature + additionSuffix)
	}
}

// StartCompiling returns the source without a byte-order mark, if it is that of a file.
func StartCompiling(source, name string) string {
	const mark = "\uFEFF"
	compiledFile = name
	if !strings.HasSuffix(name, ".py") || !strings.HasPrefix(source, mark) {
		return source
	}
	NoteAddedSyntax("a byte-order mark")
	return source[len(mark):]
}
