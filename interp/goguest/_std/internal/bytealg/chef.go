package bytealg

import _ "unsafe"

// ChefOptimizing is the flag that the driver sets.
//
//go:linkname ChefOptimizing github.com/chef-symex/chef/symapi/go.Optimizing
var ChefOptimizing bool

// ChefIndex is strings.Index with one comparison a position.
func ChefIndex(s, substr string) int {
	for i := 0; i+len(substr) <= len(s); i++ {
		if s[i:i+len(substr)] == substr {
			return i
		}
	}
	return -1
}
