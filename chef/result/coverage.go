package result

import "github.com/chef-symex/chef/hltree"

// MaxPathLength bounds the memory that a hang takes in [Coverage].Tree.
const MaxPathLength = 1 << 20

// Coverage is what a test's cases do, in terms of its source.
type Coverage struct {
	// Files are all that were loaded, whether or not a case ran them.
	Files []*SourceFile
	// Tree has the path of each case, labelled with its index. A path is cut after [MaxPathLength] instructions.
	Tree hltree.Branches
	// Failures has for each case the finding or the limit that it shows, or nil. Those of one bug are one pointer.
	Failures []*Finding
	// Findings has the first case of each bug, and Limits likewise.
	Findings, Limits []*Finding
	// Error says why some case could not run.
	Error string
	// Locate returns the file of an instruction, or nil if it is in none, and its line, or else that of its function.
	Locate func(hltree.PC) (*SourceFile, int)
}

// SourceFile is a file of code.
type SourceFile struct {
	// Name and Path are as the File and Path of a [Frame].
	Name, Path string
	// Standard marks the interpreter's own library.
	Standard bool
	// Lines has each executable line, by number. Code that runs on import counts only if a case ran it.
	Lines map[int]*Line
	// Functions leaves out the code that runs on import. A [Coverage] does not set their HasRun.
	Functions []*SourceFunction
}

// HasRun reports whether a case ran any line of the file.
func (f *SourceFile) HasRun() bool {
	for _, line := range f.Lines {
		if line.Cases > 0 {
			return true
		}
	}
	return false
}

// SourceFunction is a function of a [SourceFile].
type SourceFunction struct {
	// Line is the one that defines it. Lines has its executable lines in order, and is not empty.
	Line   int
	Lines  []int
	HasRun bool
}

// Line describes the cases that ran a line.
type Line struct {
	// Cases counts them. First is the least index among them, and Seconds the least of their times.
	Cases, First int
	Seconds      float64

	lastIndex int
}

// AddCase counts the case at an index. Consecutive calls for one case count once.
func (l *Line) AddCase(index int, seconds float64) {
	if l.Cases == 0 {
		*l = Line{1, index, seconds, index}
	} else if l.lastIndex != index {
		*l = Line{l.Cases + 1, min(l.First, index), min(l.Seconds, seconds), index}
	}
}
