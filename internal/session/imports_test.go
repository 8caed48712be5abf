package session

import (
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/internal/command"
)

func TestDataPackages_DoNotImportEngine(t *testing.T) {
	const module = "github.com/chef-symex/chef/"
	// result.Coverage has a tree of hltree, and an export embeds files of symapi.
	allowed := []string{"chef/result", "chef/input", "hltree", "symapi", "internal/text", "internal/fingerprint", "internal/atomicfile"}
	for _, name := range []string{"internal/store", "internal/report", "internal/export"} {
		dependencies, err := command.Output(t.Context(), "", nil, "go", "list", "-deps", module+name)
		requireNoError(t, err)
		if !strings.Contains(dependencies, module+"chef/result\n") {
			t.Errorf("go list omits chef/result from the dependencies of %s:\n%s", name, dependencies)
		}
		for path := range strings.FieldsSeq(dependencies) {
			dependency, isInModule := strings.CutPrefix(path, module)
			if isInModule && dependency != name && !slices.Contains(allowed, dependency) {
				t.Errorf("%s depends on %s", name, dependency)
			}
		}
	}
}
