package chef

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/hltree"
)

// sourceMap gives the line of an instruction, from the guest's replies to `locate`.
type sourceMap struct {
	suite *Suite
	files []*result.SourceFile
	// known holds the guest's names of the files.
	known []string
	// functions are sorted by PC.
	functions []*function
	// sharedFiles, if set, has the files that other maps have added, which this one then refers to.
	sharedFiles map[string]*result.SourceFile
	// skipsLibrary lets the guest leave out the standard library.
	skipsLibrary bool
}

// function is an entry of a reply.
type function struct {
	PC   uint64 `json:"pc,string"`
	Line int    `json:"line"`
	Top  int    `json:"top"`
	// Spans holds pairs: the offset at which a run of instructions ends, and its line.
	Spans []int `json:"spans"`

	file   *result.SourceFile
	source *result.SourceFunction
	hasRun bool
}

// addLoadedFiles adds the files that a guest has loaded.
func (m *sourceMap) addLoadedFiles(ctx context.Context, instance *native.Instance) error {
	request := append([]string{"locate"}, m.known...)
	if m.skipsLibrary {
		request = append(request, guestLibrary)
	}
	data, _ := instance.Serve(ctx, nil, loadStepFactor*DefaultMaxSteps, request...)
	if err := m.parseReply(data); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (m *sourceMap) parseReply(data []byte) error {
	var answer struct {
		Error string `json:"error"`
		Files []struct {
			File      string      `json:"file"`
			Functions []*function `json:"functions"`
		} `json:"files"`
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		return fmt.Errorf("the engine's reply to locate: %w", err)
	} else if answer.Error != "" {
		return fmt.Errorf("the engine cannot locate its code: %s", answer.Error)
	}
	for _, listed := range answer.Files {
		if slices.Contains(m.known, listed.File) {
			continue
		}
		m.known = append(m.known, listed.File)
		m.addFile(listed.File, slices.DeleteFunc(listed.Functions, func(f *function) bool { return f == nil }))
	}
	if len(answer.Files) > 0 {
		slices.SortFunc(m.functions, func(a, b *function) int { return cmp.Compare(a.PC, b.PC) })
	}
	return nil
}

func (m *sourceMap) addFile(guestPath string, functions []*function) {
	frame := m.suite.resolvePaths([]Frame{{File: guestPath}})[0]
	generated := strings.HasPrefix(guestPath, "<")
	if !strings.HasPrefix(guestPath, "/") && !generated {
		hostPath, _ := filepath.Abs(filepath.Join(m.suite.source.Dir, guestPath)) // Loading needed that directory too.
		frame.Path = m.suite.resolveHostPath(host.ToGuestPath(hostPath))
	}
	file := &result.SourceFile{
		Name: frame.File, Path: frame.Path, Standard: generated || strings.HasPrefix(guestPath, guestLibrary+"/"),
		Lines: map[int]*result.Line{},
	}
	if key := cmp.Or(file.Path, file.Name); m.sharedFiles != nil {
		file = cmp.Or(m.sharedFiles[key], file)
		m.sharedFiles[key] = file
	}
	for _, f := range functions {
		f.file = file
		if f.Top == 0 {
			f.listLines()
			f.addToFile()
		}
	}
	m.files, m.functions = append(m.files, file), append(m.functions, functions...)
}

// listLines makes the function's lines count as executable.
func (f *function) listLines() {
	for i := 1; i < len(f.Spans); i += 2 {
		if number := f.Spans[i]; number > 0 && f.file.Lines[number] == nil {
			f.file.Lines[number] = &result.Line{}
		}
	}
}

// addToFile sets the function's source, unless it has no executable line. Another map may have added it.
func (f *function) addToFile() {
	var lines []int
	for i := 1; i < len(f.Spans); i += 2 {
		if f.Spans[i] > 0 {
			lines = append(lines, f.Spans[i])
		}
	}
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) == 0 {
		return
	}
	index, isKnown := slices.BinarySearchFunc(f.file.Functions, f.Line, func(other *result.SourceFunction, line int) int {
		return cmp.Or(other.Line-line, slices.Compare(other.Lines, lines))
	})
	if !isKnown {
		f.file.Functions = slices.Insert(f.file.Functions, index, &result.SourceFunction{Line: f.Line, Lines: lines})
	}
	f.source = f.file.Functions[index]
}

// findLine returns an instruction's function, or nil, and its line, which is not above 0 if it does not count.
func (m *sourceMap) findLine(pc hltree.PC) (*function, int) {
	address := uint64(pc) >> 8
	after := sort.Search(len(m.functions), func(i int) bool { return m.functions[i].PC > address })
	if after == 0 {
		return nil, 0
	}
	f := m.functions[after-1]
	spans := len(f.Spans) / 2
	span := sort.Search(spans, func(i int) bool { return uint64(f.Spans[2*i]) > address-f.PC })
	if span == spans {
		return nil, 0
	}
	return f, f.Spans[2*span+1]
}

// locate is [result.Coverage].Locate.
func (m *sourceMap) locate(pc hltree.PC) (*result.SourceFile, int) {
	f, line := m.findLine(pc)
	if f == nil {
		return nil, 0
	}
	return f.file, cmp.Or(max(line, -line), f.Line)
}
