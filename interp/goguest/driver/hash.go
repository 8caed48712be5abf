//go:build wasip1

package driver

import chef "github.com/chef-symex/chef/symapi/go"

// Hash names a function or a failure, identically in every process.
type Hash uint64

// With mixes in a number.
func (h Hash) With(value int) Hash {
	h = (h ^ Hash(value)) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

// WithString mixes in a text, unless it is symbolic.
func (h Hash) WithString(text string) Hash {
	if !chef.IsSymbolicString(text) {
		for i := range len(text) {
			h = h.With(int(text[i]))
		}
	}
	return h
}

// HLPC returns the program counter of a function's first instruction. It is not 0, and adding an offset does not overflow it.
func (h Hash) HLPC() uint64 { return uint64(h)>>10 | 1<<54 }
