package baseline

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"

	"github.com/chef-symex/chef/internal/fingerprint"
)

// A context has a hash of hashLength digits for each of the contextLineCount nonblank lines on either side of a line.
const contextLineCount, hashLength = 4, 3

// computeContext hashes the lines around lines[index]: the nearest above, the nearest below, and so on outwards.
func computeContext(lines []string, index int) (context string) {
	above, below := index, index
	hashNextLine := func(cursor *int, step int) string {
		line := ""
		for *cursor += step; *cursor >= 0 && *cursor < len(lines); *cursor += step {
			if line = lines[*cursor]; line != "" {
				break
			}
		}
		return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(line)))[:hashLength]
	}
	for range contextLineCount {
		context += hashNextLine(&above, -1) + hashNextLine(&below, 1)
	}
	return context
}

// compareContexts counts the lines of a that b has on the same side. One at the same distance counts twice.
func compareContexts(a, b string) (score int) {
	for i := 0; i+hashLength <= len(a); i += hashLength {
		for j := i % (2 * hashLength); j+hashLength <= len(b); j += 2 * hashLength {
			if a[i:i+hashLength] == b[j:j+hashLength] {
				score++
				break
			}
		}
		if i+hashLength <= len(b) && a[i:i+hashLength] == b[i:i+hashLength] {
			score++
		}
	}
	return score
}

// matchesContext reports whether a location is the entry's line, judging by the source alone: of the lines with its text,
// it is the first that has most of its context. In another function, it needs over half of that.
func (e *Entry) matchesContext(location fingerprint.Location) bool {
	const maxScore = 4 * contextLineCount
	if e.Site != location.Site {
		return false
	}
	bestLine, bestScore := location.Line, -1
	for i, line := range location.Lines {
		if line != e.Source {
			continue
		}
		if score := compareContexts(e.Context, computeContext(location.Lines, i)); score > bestScore {
			bestLine, bestScore = i+1, score
		}
	}
	return bestLine == location.Line && (e.Function == location.Function || 2*bestScore > maxScore)
}

var token = regexp.MustCompile(`\w+|\S`)

// isSimilar reports whether one line may be an edit of another: it keeps over half of the old tokens.
func isSimilar(oldSource, newSource string) bool {
	oldTokens, newTokens := token.FindAllString(oldSource, -1), token.FindAllString(newSource, -1)
	keptCount := 0
	for _, t := range oldTokens {
		if slices.Contains(newTokens, t) {
			keptCount++
		}
	}
	return 2*keptCount > len(oldTokens)
}
