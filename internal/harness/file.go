package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/text"
)

// syntaxes has the extension of each language's files, the sign of a comment, and what separates two definitions.
var syntaxes = map[string]struct{ extension, comment, separator string }{
	"python": {".py", "#", "\n\n\n"},
	"lua":    {".lua", "--", "\n\n"},
}

// GetFileName returns the name of a package's test file.
func GetFileName(language, packageName string) string {
	return strings.NewReplacer(".", "_", "-", "_").Replace(packageName) + "_test" + syntaxes[language].extension
}

// headerPrefix follows the sign of a comment, at the start of each file.
const headerPrefix = " Written by `chef check "

// IsGenerated reports whether content starts as a file that [Generate] has written.
func IsGenerated(content string) bool {
	return strings.HasPrefix(strings.TrimLeft(content, "#-"), headerPrefix)
}

// formatFile puts prologue before the imports.
func formatFile(plan Plan, prologue string, tests []*test) string {
	syntax := syntaxes[plan.Language]
	var imports, helpers, sources []string
	for _, t := range tests {
		imports, helpers, sources = append(imports, t.Imports...), append(helpers, t.Helpers...), append(sources, t.Source)
	}
	sortUnique := func(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
	header := fmt.Sprintf("%s%s%s`. `chef test` runs it.\n\n", syntax.comment, headerPrefix, text.Escape(plan.Package))
	parts := slices.Concat([]string{header + prologue + strings.Join(sortUnique(imports), "\n")}, sortUnique(helpers), sources)
	return strings.Join(parts, syntax.separator) + "\n"
}
