package report

import "fmt"

// PrintPhase shows the progress of work that precedes the tests. A pipe gets one line, as the phase starts.
func (c *Console) PrintPhase(phase string, doneCount, totalCount int) {
	if c.getWidth != nil {
		c.setStatusLine(fmt.Sprintf("%s%s: %d of %d", indentation, phase, doneCount, totalCount))
	} else if doneCount == 0 {
		c.printLines(indentation, line{plain, fmt.Sprintf("%s (%d)", phase, totalCount)})
	}
}
