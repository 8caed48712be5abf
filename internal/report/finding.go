package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/text"
)

// The frames of a long traceback that are shown, from each end.
const outerFrameCount, innerFrameCount = 8, 16

// Subject is what a report needs to know of a test besides its result.
type Subject struct {
	result.Test
	Title, Engine string
	Mismatch      VersionMismatch
	// FormatReplayCommand returns the command that replays a case.
	FormatReplayCommand func(result.Case) string
	// MatchAccepted, if set, reports whether `chef accept` has recorded a finding, and for which reason.
	MatchAccepted func(*result.Finding) (reason string, isAccepted bool)
}

// formatter turns the results of one test into lines.
type formatter struct {
	Subject
	sources text.SourceCache
}

func newFormatter(subject Subject) formatter { return formatter{subject, text.SourceCache{}} }

// formatFailure describes a finding or a limit: the error, its input, its traceback, and the command that replays it.
func (r formatter) formatFailure(f result.Finding, headlineStyle style) []line {
	headline := splitMessage(headlineStyle, formatHeadline(f))
	if len(headline) > 1 {
		indentLines(indentLines(headline[1:]))
	}
	details := r.formatInput(f.Case)
	for _, note := range f.Notes {
		details = append(details, splitMessage(plain, note)...)
	}
	details = append(details, r.formatTraceback(f.Stack)...)
	for _, frame := range f.Calls[:min(len(f.Calls), outerFrameCount)] {
		details = append(details, line{faint, "the loop calls " + formatLocation(frame)})
	}
	if f.Cause != nil {
		details = append(details, line{plain, "caused by " + f.Cause.Type})
		details = append(details, indentLines(r.formatTraceback(f.Cause.Stack))...)
	}
	if f.HashSeed != nil {
		details = append(details, line{plain, "hash seed: " + describeHashSeed(r.Engine, *f.HashSeed)})
	}
	if r.FormatReplayCommand != nil {
		details = append(details, line{faint, "replay: " + r.FormatReplayCommand(f.Case)})
	}
	return slices.Concat(headline, indentLines(details), []line{{}})
}

// formatInput lists the arguments of a case. For a sequence it lists those of each call, in order.
func (r formatter) formatInput(c result.Case) (lines []line) {
	if c.Shown != nil {
		for _, description := range c.Shown {
			lines = append(lines, line{bold, description})
		}
		return lines
	}
	if len(c.EarlierCalls) == 0 {
		return r.formatArgs(c.Args)
	}
	calls := append(slices.Clone(c.EarlierCalls), c.Args)
	for i, args := range calls {
		lines = append(lines, line{plain, fmt.Sprintf("call %d of %d:", i+1, len(calls))})
		lines = append(lines, indentLines(r.formatArgs(args))...)
	}
	return lines
}

func (r formatter) formatArgs(args []string) (lines []line) {
	for i, arg := range args {
		lines = append(lines, line{bold, r.getParameterName(i) + " = " + abbreviateLiteral(arg)})
	}
	return lines
}

// abbreviateLiteral leaves out the middle of a literal that would fill the screen. The saved case has all of it.
func abbreviateLiteral(literal string) string {
	const maxCharacters, charactersAtEachEnd = 2000, 400
	characters := []rune(literal)
	if len(characters) <= maxCharacters {
		return literal
	}
	omitted := FormatCount(len(characters)-2*charactersAtEachEnd, "more character")
	return string(characters[:charactersAtEachEnd]) + " ... " + omitted + " ... " + string(characters[len(characters)-charactersAtEachEnd:])
}

func (s Subject) getParameterName(index int) string {
	if index < len(s.Parameters) {
		return s.Parameters[index]
	}
	return fmt.Sprint("arg", index+1)
}

// formatTraceback leaves out the middle of a deep stack.
func (r formatter) formatTraceback(stack []result.Frame) []line {
	omittedCount := len(stack) - outerFrameCount - innerFrameCount
	if omittedCount <= 1 {
		return r.formatFrames(stack)
	}
	return slices.Concat(
		r.formatFrames(stack[:outerFrameCount]),
		[]line{{faint, "... " + FormatCount(omittedCount, "more call")}},
		r.formatFrames(stack[len(stack)-innerFrameCount:]),
	)
}

func (r formatter) formatFrames(frames []result.Frame) (lines []line) {
	for _, frame := range frames {
		lines = append(lines, line{faint, formatLocation(frame)})
		if source := r.sources.GetLine(frame.Path, frame.Line); source != "" {
			lines = append(lines, line{plain, indentation + source})
		}
	}
	return lines
}

func formatHeadline(f result.Finding) string {
	if f.Type == "" || f.Message == "" {
		return f.Type + f.Message
	}
	return f.Type + ": " + f.Message
}

// describeHashSeed says how to get a hash seed on the stock interpreter. Only CPython lets the user choose one.
func describeHashSeed(engine string, seed uint32) string {
	if engine == "cpython" {
		return fmt.Sprint("PYTHONHASHSEED=", seed)
	}
	return fmt.Sprintf("%d; a stock interpreter picks a new seed in each process, so it may fail only in some runs", seed)
}

// formatLocation names a file below the working directory by its path from there, which terminals and editors can open.
func formatLocation(frame result.Frame) string {
	location := frame.File
	workingDir, _ := os.Getwd()
	if path, err := filepath.Rel(workingDir, frame.Path); err == nil && frame.Path != "" && filepath.IsLocal(path) {
		location = path
	}
	if location == "" {
		return frame.Function
	}
	if frame.Line > 0 {
		location += fmt.Sprint(":", frame.Line)
	}
	if frame.Function != "" && frame.Function != "?" {
		location += " in " + frame.Function
	}
	return location
}
