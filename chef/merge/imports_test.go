package merge_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// Query count estimation and dynamic merging can each be removed by changing one file.
func TestImports_QCEAndDynamicHaveOneImporterEach(t *testing.T) {
	actual := map[string][]string{}
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, imported := range file.Imports {
			if _, rest, found := strings.Cut(strings.Trim(imported.Path.Value, `"`), "/chef/merge/"); found {
				actual[rest] = append(actual[rest], name)
			}
		}
		return nil
	})
	expected := map[string][]string{"qce": {"chef/search/merging.go"}, "dynamic": {"chef/search/stage_merging.go"}}
	if err != nil || !maps.EqualFunc(actual, expected, slices.Equal) {
		t.Errorf("the importers are %v with error %v, expected %v", actual, err, expected)
	}
}
