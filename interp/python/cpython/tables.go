package cpython

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/python/cpython/stock"
)

// writeStockTables writes the arrays that port/names.h declares.
func writeStockTables(b *image.Builder) error {
	names, err := stock.ReadMissingNames()
	if err != nil {
		return err
	}
	constants, err := stock.ReadConstants()
	if err != nil {
		return err
	}
	// A key with no class gives the versions in which any class has that member.
	for key, versions := range maps.Clone(names) {
		_, member, isOfClass := strings.Cut(key, ":")
		if isOfClass && !strings.HasPrefix(key, stock.SurplusMark) {
			names[":"+member] |= versions
		}
	}
	source := fmt.Appendf(nil, "#include \"Python.h\"\n#include \"names.h\"\n"+
		"const int oldest_listed_version = %d, newest_listed_version = %d;\nconst size_t missing_name_count = %d;\n",
		stock.OldestVersion, stock.NewestVersion, len(names))

	source = append(source, "const struct missing_name missing_names[] = {\n"...)
	for _, key := range slices.Sorted(maps.Keys(names)) {
		source = fmt.Appendf(source, "{%q, %d},\n", key, uint32(names[key]))
	}
	source = append(source, "{0}};\nconst uint32_t member_filter[FILTER_SIZE][FILTER_SIZE] = {\n"...)
	for _, row := range computeMemberFilter(names) {
		source = append(source, '{')
		for _, versions := range row {
			source = fmt.Appendf(source, "%d,", uint32(versions))
		}
		source = append(source, "},\n"...)
	}
	source = append(source, "};\nconst struct linux_module linux_modules[] = {\n"...)
	for _, module := range slices.Sorted(maps.Keys(constants)) {
		source = fmt.Appendf(source, "{%q, (const struct linux_constant[]){\n", module)
		for _, constant := range constants[module] {
			name, value, _ := strings.Cut(constant, "=")
			source = fmt.Appendf(source, "{%q, %sLL},\n", name, value)
		}
		source = append(source, "{0}}},\n"...)
	}
	return b.Write(filepath.Join(b.Work, "chef", "port", "stock_tables.c"), append(source, "{0}};\n"...))
}

// filterSize is FILTER_SIZE of port/names.h.
const filterSize = 32

func computeMemberFilter(names map[string]stock.Versions) (filter [filterSize][filterSize]stock.Versions) {
	for key, versions := range names {
		member, isMember := strings.CutPrefix(key, ":")
		if isMember {
			filter[len(member)%filterSize][member[len(member)/2]%filterSize] |= versions
		}
	}
	return filter
}
