//go:build wasip1

package driver

import (
	"fmt"

	chef "github.com/chef-symex/chef/symapi/go"
)

// PreferASCII reports, with one branch, whether all the characters are ASCII. Paths where they are not come later.
func PreferASCII[E byte | rune](text []E) bool {
	ascii := 1
	for _, c := range text {
		ascii &= chef.Bit(c < 0x80)
	}
	return chef.Prefer(chef.True(ascii))
}

// Decimal is strconv.FormatInt for a symbolic number. It forks on the sign and the count of digits alone, and puts no
// division in the path's conditions.
func Decimal(number int64) string {
	sign, rest := "", uint64(number)
	if number < 0 {
		sign, rest = "-", -rest
	}
	count := 1
	for power := uint64(10); count < 19 && rest >= power; power *= 10 {
		count++
	}
	digits := make([]byte, count)
	for i := count - 1; i >= 0; i-- {
		digits[i], rest = '0'+byte(rest%10), rest/10
	}
	return sign + string(digits)
}

// Formattable wraps a symbolic integer so that fmt writes it with Decimal, for a plain %d or %v.
func Formattable[I ~int64](number I) any {
	if chef.Optimizing && chef.IsSymbolic(number) {
		return symbolicInteger[I]{number}
	}
	return number
}

type symbolicInteger[I ~int64] struct{ number I }

func (s symbolicInteger[I]) Format(out fmt.State, verb rune) {
	format := fmt.FormatString(out, verb)
	if format == "%d" || format == "%v" {
		fmt.Fprint(out, Decimal(int64(s.number)))
	} else {
		fmt.Fprintf(out, format, s.number)
	}
}

// MaskSymbolic returns a concrete string with "?" for each symbolic byte, or "?" alone if the length is symbolic.
func MaskSymbolic(text string) string {
	if !chef.Optimizing || !chef.IsSymbolicString(text) {
		return text
	}
	if chef.IsSymbolic(len(text)) {
		return "?"
	}
	masked := make([]byte, len(text))
	for i := range masked {
		masked[i] = '?'
		if !chef.IsSymbolic(text[i]) {
			masked[i] = chef.Concretize(text[i])
		}
	}
	return string(masked)
}
