// Package ranking orders the findings of a run by how likely each is to be a bug, and groups those with one cause.
// docs/triage.md has the rules.
package ranking

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/fingerprint"
)

// Item is a finding, and its location.
type Item struct {
	*result.Finding
	Location fingerprint.Location
}

// Assign sets the Fingerprint, the Rank and the Group of each finding. Within a class, each cause gets a rank before any
// gets a second, and the findings that repeat a bug of another test come last.
func Assign(items []Item) {
	type rankedItem struct {
		Item
		cause                              string
		class, severity, repeatCount, turn int
	}
	ranked := make([]rankedItem, len(items))
	for i, item := range items {
		item.Fingerprint = item.Location.ComputeHash()
		ranked[i] = rankedItem{Item: item, cause: item.getCause(), class: getClassOrder(item.Class), severity: item.getSeverity()}
	}
	slices.SortStableFunc(ranked, func(a, b rankedItem) int {
		return cmp.Or(a.class-b.class, a.severity-b.severity, compareEvidence(a.Item, b.Item))
	})
	bugCounts, causeCounts, causes := map[string]int{}, map[string]int{}, map[string]string{}
	for i := range ranked {
		r := &ranked[i]
		// The findings of one bug share a group, even if their messages differ.
		r.cause = cmp.Or(causes[r.Fingerprint], r.cause)
		causes[r.Fingerprint] = r.cause
		r.repeatCount, r.turn = bugCounts[r.Fingerprint], causeCounts[r.cause]
		bugCounts[r.Fingerprint]++
		if r.repeatCount == 0 {
			causeCounts[r.cause]++
		}
	}
	slices.SortStableFunc(ranked, func(a, b rankedItem) int {
		return cmp.Or(a.repeatCount-b.repeatCount, a.class-b.class, a.turn-b.turn)
	})
	groups := map[string]int{}
	for i, r := range ranked {
		groups[r.cause] = cmp.Or(groups[r.cause], i+1)
		r.Rank, r.Group = i+1, groups[r.cause]
	}
}

// getClassOrder counts a finding with no class as a bug.
func getClassOrder(class string) int {
	return slices.Index([]string{result.ClassRaise, result.ClassProperty}, class) + 1
}

// The severities, from the most likely bug to the least.
const (
	severityCrash = iota
	severityLeakedError
	severityLeakedValidation
	severityExhaustedResource
	severityExplicitRaise
)

var (
	explicitRaise = regexp.MustCompile(`\braise\b|\berror ?[("'{]`)
	assertion     = regexp.MustCompile(`(?i)assert`)
	// A caller often handles these with the package's own errors.
	validationError = regexp.MustCompile(`^(Value|Overflow|Unicode\w*)Error$`)
	word            = regexp.MustCompile(`[A-Za-z_]\w+`)
)

func (item Item) getSeverity() int {
	isRaisedByHelper := len(item.Stack) > 0 && item.Stack[len(item.Stack)-1].Role == result.RoleHelper
	switch {
	case item.Kind == result.KindCrash:
		return severityCrash
	case item.Kind != result.KindError || item.Type == "RecursionError" || strings.Contains(item.Message, "stack overflow"):
		return severityExhaustedResource
	case item.Class != result.ClassBug && (isRaisedByHelper || explicitRaise.MatchString(item.Location.Source)):
		return severityExplicitRaise
	case item.Class == result.ClassBug && validationError.MatchString(item.Type):
		return severityLeakedValidation
	}
	return severityLeakedError
}

// compareEvidence puts first the finding that takes less to reproduce. Its last keys make the order independent of timing.
func compareEvidence(a, b Item) int {
	return cmp.Or(
		len(a.EarlierCalls)-len(b.EarlierCalls),
		cmp.Compare(min(a.GetHashSeed(), 1), min(b.GetHashSeed(), 1)),
		len(a.GetKey())-len(b.GetKey()),
		cmp.Compare(a.Location.File, b.Location.File),
		a.Location.Line-b.Location.Line,
		cmp.Compare(a.Fingerprint, b.Fingerprint),
	)
}

// getCause returns a text that is equal for the findings of one group.
func (item Item) getCause() string {
	location, template := item.Location, fingerprint.GetTemplate(item.Message)
	switch {
	case item.IsDifference():
		return joinKey(location.Scope, location.File, location.Source)
	case location.Scope != "" || item.Kind == result.KindHang:
		return item.Fingerprint
	case location.Cause != "":
		return location.Cause
	case template == "" || assertion.MatchString(item.Type+location.Source):
		return item.Fingerprint
	}
	if callee := findNamedCallee(item.Message, location.Source); callee != "" {
		packageName, _, _ := strings.Cut(result.GetLocation(item.Stack).File, "/")
		return joinKey(item.Type, template, packageName, callee)
	}
	if location.Function == "" || location.Function == "?" {
		return item.Fingerprint
	}
	return joinKey(item.Type, template, location.File, location.Function)
}

func joinKey(parts ...string) string { return strings.Join(parts, "\x00") }

// findNamedCallee returns the first word of a message that is a function which source calls, or "". The call may
// use an alias with a prefix, such as local_unpack.
func findNamedCallee(message, source string) string {
	var callees []string
	for _, span := range word.FindAllStringIndex(source, -1) {
		if strings.HasPrefix(source[span[1]:], "(") {
			callees = append(callees, source[span[0]:span[1]])
		}
	}
	for _, name := range word.FindAllString(fingerprint.GetSummary(message), -1) {
		if slices.ContainsFunc(callees, func(callee string) bool { return strings.HasSuffix("_"+callee, "_"+name) }) {
			return name
		}
	}
	return ""
}
