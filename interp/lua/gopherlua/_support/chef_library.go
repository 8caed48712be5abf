package lua

// What the hunks in the standard library call.

import (
	"bufio"
	"io"
	"math"
	mathrand "math/rand"
	mathrand2 "math/rand/v2"
	"runtime"
	"strings"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

// math.random has the same sequence in every process.
var (
	randomState mathrand2.PCG
	rand        = mathrand.New(randomSource{})
)

var isLoadingTestFile bool

type randomSource struct{}

func (randomSource) Int63() int64    { return int64(randomState.Uint64() >> 1) }
func (randomSource) Seed(seed int64) { randomState.Seed(uint64(seed), 0) }

// skipByteOrderMark applies to a file, and not to a string.
func skipByteOrderMark(source io.Reader) io.Reader {
	const mark = "\uFEFF"
	if _, isString := source.(*strings.Reader); isString {
		return source
	}
	buffered := bufio.NewReader(source)
	start, _ := buffered.Peek(len(mark))
	if string(start) == mark && (isLoadingTestFile || driver.UseExtension("a byte-order mark, which stock GopherLua rejects")) {
		_, _ = buffered.Discard(len(mark))
	}
	return buffered
}

// changeCase maps the letters from first on to those of the other case. It leaves all but ASCII to stock.
func changeCase(text string, first int, stock func(string) string) string {
	if !chef.Optimizing || !chef.IsSymbolicString(text) || !driver.PreferASCII([]byte(text)) {
		return stock(text)
	}
	changed := []byte(text)
	for i, c := range changed {
		changed[i] = c ^ byte(chef.Between(int(c), first, first+25)<<5)
	}
	return string(changed)
}

func toLower(text string) string { return changeCase(text, 'A', strings.ToLower) }
func toUpper(text string) string { return changeCase(text, 'a', strings.ToUpper) }

func repeatString(text string, count int) string {
	runtime.ChefCheckRepeat(len(text), count)
	return strings.Repeat(text, count)
}

// hasHexPrefix does not change the case of the whole text, which would fork on each byte beyond ASCII.
func hasHexPrefix(text string) bool {
	if !chef.Optimizing {
		return strings.HasPrefix(strings.ToLower(text), "0x")
	}
	return len(text) >= 2 && text[0] == '0' && text[1]|0x20 == 'x'
}

// getRemainder is math.Mod, whose loop would concretize. That of two integers stays symbolic.
func getRemainder(a, b float64) float64 {
	const exact = 1 << 53
	if chef.Optimizing && a > -exact && a < exact && b >= 1 && b < exact && a == float64(int64(a)) && b == float64(int64(b)) {
		rest := float64(int64(a) % int64(b))
		if !math.Signbit(a) || rest != 0 {
			return rest
		}
		return math.Copysign(0, -1)
	}
	return math.Mod(a, b)
}
