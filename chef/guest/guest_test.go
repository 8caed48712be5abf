package guest_test

import (
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
)

// FuzzSequence checks that accepted arguments yield only values that fit the guest's buffer.
func FuzzSequence(f *testing.F) {
	f.Add(uint32(1), uint32(0), uint32(4), []byte("a\x00\x00\x00z\x00\x00\x00"), uint64(300))
	f.Add(uint32(4), uint32(2), uint32(2), []byte("\x00\x00\x00\x00\xff\xd7\x00\x00\x00\xe0\x00\x00\xff\xff\x10\x00"), uint64(0xd800))
	f.Fuzz(func(t *testing.T, size, minLength, maxLength uint32, ranges []byte, value uint64) {
		// Both executors read a whole number of ranges.
		alphabet, err := guest.DecodeSequence(0, size, minLength, maxLength, ranges[:len(ranges)/guest.RangeBytes*guest.RangeBytes])
		if err != nil {
			return
		}
		var tape input.Tape
		tape.Reset(input.Input{value, value})
		elements := tape.DrawSequence(int(minLength), int(maxLength), alphabet)
		if n := uint32(len(elements)); n < minLength || n > maxLength || len(tape.Drawn) > input.MaxDraws || n > 0 && elements[0]>>(8*size) != 0 {
			t.Errorf("drew %d values, and returned the elements %d", len(tape.Drawn), elements)
		}
	})
}
