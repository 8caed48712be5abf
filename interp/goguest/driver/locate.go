//go:build wasip1

package driver

import (
	"fmt"
	"slices"

	chef "github.com/chef-symex/chef/symapi/go"
)

// Function is an entry of the reply to `locate`.
type Function struct {
	PC   uint64
	Line int
	Top  bool
	// Spans holds pairs: the offset at which a run of instructions ends, and its line.
	Spans []int
}

type file struct {
	name      string
	functions func() []Function
}

var files []file

// NoteFile registers a compiled chunk for `locate`. The name of one that is no file starts with "<".
func NoteFile(name string, functions func() []Function) {
	if !chef.Optimizing && name != "" && name[0] != '<' && !slices.ContainsFunc(files, func(f file) bool { return f.name == name }) {
		files = append(files, file{name, functions})
	}
}

func locate(known []string) string {
	out := []byte(`{"files":[`)
	for _, f := range files {
		if slices.Contains(known, f.name) {
			continue
		}
		out = append(AppendString(append(appendSeparator(out), `{"file":`...), f.name), `,"functions":[`...)
		for _, function := range f.functions() {
			out = fmt.Appendf(appendSeparator(out), `{"pc":"%d","line":%d,"top":%d,"spans":[`, function.PC, function.Line, chef.Bit(function.Top))
			for _, number := range function.Spans {
				out = fmt.Append(appendSeparator(out), number)
			}
			out = append(out, "]}"...)
		}
		out = append(out, "]}"...)
	}
	return string(out) + "]}"
}

// appendSeparator prepares an array for its next element.
func appendSeparator(out []byte) []byte {
	if out[len(out)-1] == '[' {
		return out
	}
	return append(out, ',')
}
