//go:build wasip1

package driver

import "strconv"

// The roles of docs/engines.md.
const (
	LibraryRole = "library"
	HelperRole  = "helper"
)

// Frame is a call in the guest's language.
type Frame struct {
	File     string
	Line     int
	Function string
	Role     string
}

// Stack visits frames, innermost first.
type Stack func(visit func(Frame) bool)

const (
	// Of a deeper stack, this many frames are kept at each end.
	endFrames = 50
	maxText   = 1024
	// A frame has two texts, and a byte may take six.
	maxFrameBytes = 2*6*maxText + 96
	// The space for the prefix and for the suffix of a formatted stack.
	envelopeBytes = 16
)

// The state of format. It is global, as a closure that a Stack is given would be allocated.
var (
	stackBuffer                       [1 << 16]byte
	frameBuffer                       [maxFrameBytes]byte
	stackStart, frameCount, nextLevel int
)

// JSON returns the stack as the array of docs/engines.md.
func (s Stack) JSON() string { return string(s.format("[", "]")) }

// GetInnermost returns the first frame, or the zero Frame if there is none.
func (s Stack) GetInnermost() Frame {
	for frame := range s {
		return frame
	}
	return Frame{}
}

// HashLocation hashes the frame that a failure is identified by: the innermost with no role, or else of a library.
func (s Stack) HashLocation() Hash {
	var location Frame
	for frame := range s {
		if frame.Role == "" || frame.Role == LibraryRole && location.File == "" {
			location = frame
		}
		if frame.Role == "" {
			break
		}
	}
	return Hash(1).With(location.Line).WithString(location.File)
}

// format returns the frames between prefix and suffix, in a static buffer. It allocates nothing.
func (s Stack) format(prefix, suffix string) []byte {
	const end = len(stackBuffer) - envelopeBytes
	stackStart, frameCount, nextLevel = end, 0, 0
	s(countFrame)
	s(prependFrame)
	if stackStart < end {
		stackStart++ // the comma before the outermost frame
	}
	stackStart -= len(prefix)
	copy(stackBuffer[stackStart:], prefix)
	return stackBuffer[stackStart : end+copy(stackBuffer[end:], suffix)]
}

func countFrame(Frame) bool {
	frameCount++
	return true
}

func prependFrame(frame Frame) bool {
	nextLevel++
	if nextLevel > endFrames && nextLevel <= frameCount-endFrames {
		return true
	}
	out := AppendString(append(frameBuffer[:0], `,{"file":`...), frame.File[:min(len(frame.File), maxText)])
	out = strconv.AppendInt(append(out, `,"line":`...), int64(frame.Line), 10)
	out = AppendString(append(out, `,"function":`...), frame.Function[:min(len(frame.Function), maxText)])
	if frame.Role != "" {
		out = AppendString(append(out, `,"role":`...), frame.Role)
	}
	out = append(out, '}')
	if stackStart-len(out) < envelopeBytes {
		return false
	}
	stackStart -= len(out)
	copy(stackBuffer[stackStart:], out)
	return true
}
