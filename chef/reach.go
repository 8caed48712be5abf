package chef

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/chef-symex/chef/hltree"
)

// Reach maps what the searches of many tests have covered to their source, and runs no case. The zero value is empty.
// It serves one goroutine, and keeps no suite alive.
type Reach struct {
	files    map[string]*SourceFile
	byEngine map[*Engine]*engineReach
}

// engineReach serves all suites of an engine, as an instruction has the same PC in each.
type engineReach struct {
	sourceMap
	// unlocated holds the covered instructions that are in no known file. A later suite may load that file.
	unlocated map[hltree.PC]bool
}

// Add adds the files that a suite has loaded, and marks the lines and the functions of instructions, which are those of a
// [Result]. Without withLibrary, it may leave out the standard library.
func (r *Reach) Add(ctx context.Context, s *Suite, instructions []hltree.PC, withLibrary bool) {
	if r.files == nil {
		r.files, r.byEngine = map[string]*SourceFile{}, map[*Engine]*engineReach{}
	}
	e := r.byEngine[s.engine]
	if e == nil {
		e = &engineReach{sourceMap{sharedFiles: r.files}, map[hltree.PC]bool{}}
		r.byEngine[s.engine] = e
	}
	if s = cmp.Or(s.parent, s); s.locatedBy != r || withLibrary {
		s.locatedBy = r
		e.addSuite(ctx, s, withLibrary)
		instructions = slices.AppendSeq(slices.Clone(instructions), maps.Keys(e.unlocated))
		clear(e.unlocated)
	}
	for _, pc := range instructions {
		e.markInstruction(pc)
	}
}

// addSuite ignores errors, as nothing is claimed of a file that is not in the map.
func (e *engineReach) addSuite(ctx context.Context, s *Suite, withLibrary bool) {
	runner, err := s.newRunner(ctx, 0, 0)
	if err != nil {
		return
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	e.suite, e.skipsLibrary = s, !withLibrary
	_ = e.addLoadedFiles(ctx, runner.instance)
	e.suite = nil
}

func (e *engineReach) markInstruction(pc hltree.PC) {
	f, number := e.findLine(pc)
	if f == nil {
		e.unlocated[pc] = true
		return
	}
	if f.source != nil {
		f.source.HasRun = true
	}
	if line := f.file.Lines[number]; line != nil {
		line.AddCase(0, 0)
	}
}

// ListFiles returns the files in no order. The Cases of a line is 1 if it is covered, and else 0.
func (r *Reach) ListFiles() []*SourceFile { return slices.Collect(maps.Values(r.files)) }
