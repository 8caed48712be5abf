package input

import "slices"

// Span is the draws of one value, as the guest has marked them.
type Span struct {
	// Label is equal for two spans if the draws of one suit the other.
	Label uint32
	// IsList marks a span whose first field is a length, and whose children are that many elements.
	IsList bool
	// The span has the fields from FirstField up to EndField.
	FirstField, EndField int
	// Parent is the index of the innermost span around it, or NoSpan.
	Parent int
}

// NoSpan is a [Span].Parent.
const NoSpan = -1

// StartSpan starts a span at the next draw.
func (t *Tape) StartSpan(label uint32, isList bool) {
	span := Span{Label: label, IsList: isList, FirstField: len(t.Fields), Parent: NoSpan}
	if len(t.openSpans) > 0 {
		span.Parent = t.openSpans[len(t.openSpans)-1]
	}
	t.openSpans, t.Spans = append(t.openSpans, len(t.Spans)), append(t.Spans, span)
}

// EndSpan ends the innermost open span, and reports whether there was one.
func (t *Tape) EndSpan() bool {
	last := len(t.openSpans) - 1
	if last < 0 {
		return false
	}
	span := &t.Spans[t.openSpans[last]]
	span.EndField, t.openSpans = len(t.Fields), t.openSpans[:last]
	span.IsList = span.IsList && span.FirstField < span.EndField
	return true
}

// isAtListStart reports whether the next draw is the length of a list.
func (t *Tape) isAtListStart() bool {
	last := len(t.Spans) - 1
	return last >= 0 && t.Spans[last].IsList && t.Spans[last].FirstField == len(t.Fields)
}

// getStart returns the index in Input at which a field starts. The index after the last field gives the end.
func (s Sample) getStart(fieldIndex int) int {
	if fieldIndex == len(s.Fields) {
		return len(s.Input)
	}
	return s.Fields[fieldIndex].Index
}

// GetValues returns the part of Input that a span has drawn.
func (s Sample) GetValues(span Span) Input {
	return slices.Clip(s.Input[s.getStart(span.FirstField):s.getStart(span.EndField)])
}

// ReplaceSpan returns a new input, with other values in place of those of a span.
func (s Sample) ReplaceSpan(span Span, values Input) Input {
	return slices.Concat(s.Input[:s.getStart(span.FirstField)], values, s.Input[s.getStart(span.EndField):])
}

// ListChildren returns the spans directly inside the one at an index of Spans. Those of a list are its elements.
func (s Sample) ListChildren(spanIndex int) (children []Span) {
	for _, span := range s.Spans[spanIndex+1:] {
		if span.Parent < spanIndex {
			break
		}
		if span.Parent == spanIndex {
			children = append(children, span)
		}
	}
	return children
}

// ListElements returns the values of each element of the list at an index of Spans.
func (s Sample) ListElements(spanIndex int) (elements []Input) {
	for _, child := range s.ListChildren(spanIndex) {
		elements = append(elements, s.GetValues(child))
	}
	return elements
}

// IsListLength reports whether the field at an index of Fields is the length of a list.
func (s Sample) IsListLength(fieldIndex int) bool {
	first, _ := slices.BinarySearchFunc(s.Spans, fieldIndex, func(span Span, index int) int { return span.FirstField - index })
	for _, span := range s.Spans[first:] {
		if span.FirstField > fieldIndex || span.IsList {
			return span.FirstField == fieldIndex
		}
	}
	return false
}

// GetLengthBounds returns the least and the greatest number of elements that a list may have.
func (s Sample) GetLengthBounds(list Span) (minLength, maxLength int) {
	f := s.Fields[list.FirstField]
	return int(f.Low), int(f.Low) + int(f.Choice.Max())
}

// ReplaceElements returns a new input in which a list has these elements, and their number as its length. That must be
// within its bounds.
func (s Sample) ReplaceElements(list Span, elements []Input) Input {
	minLength, _ := s.GetLengthBounds(list)
	return s.ReplaceSpan(list, append(Input{uint64(len(elements) - minLength)}, slices.Concat(elements...)...))
}
