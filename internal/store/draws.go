package store

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/chef/input"
)

// Draws is an input that is written as run-length encoded text: its numbers, with N*K for K times N.
type Draws input.Input

// MarshalText implements [encoding.TextMarshaler].
func (d Draws) MarshalText() (out []byte, _ error) {
	for len(d) > 0 {
		runLength := 1
		for runLength < len(d) && d[runLength] == d[0] {
			runLength++
		}
		out = strconv.AppendUint(out, d[0], 10)
		if runLength > 1 {
			out = fmt.Appendf(out, "*%d", runLength)
		}
		out = append(out, ' ')
		d = d[runLength:]
	}
	return bytes.TrimSpace(out), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Draws) UnmarshalText(data []byte) error {
	*d = nil
	for field := range strings.FieldsSeq(string(data)) {
		valueText, countText, _ := strings.Cut(field, "*")
		value, valueErr := strconv.ParseUint(valueText, 10, 64)
		runLength, countErr := strconv.Atoi(cmp.Or(countText, "1"))
		if valueErr != nil || countErr != nil || runLength < 1 || runLength > input.MaxDraws-len(*d) {
			return fmt.Errorf("invalid draws at %q", field)
		}
		*d = append(*d, slices.Repeat(Draws{value}, runLength)...)
	}
	return nil
}
