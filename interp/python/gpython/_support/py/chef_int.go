package py

import (
	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

func toFormattable(value Object) any {
	if number, ok := value.(Int); ok {
		return driver.Formattable(number)
	}
	return value
}

// bothFit reports, with one branch, whether two integers have at most so many bits. Stock's checks for overflow fork on
// their signs.
func bothFit(a, b Int, bits int) bool {
	bound := 1<<bits - 1
	return chef.Optimizing && chef.Prefer(chef.True(chef.Between(int(a), -bound, bound)&chef.Between(int(b), -bound, bound)))
}
