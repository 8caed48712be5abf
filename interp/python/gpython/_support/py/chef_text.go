package py

// Symbolic text beyond ASCII. A String is UTF-8, so encoding or decoding one would fork four ways on each character.
// A wide text is encoded with no branch instead, and its characters are kept for the operations that count in them.

import (
	"reflect"
	"unicode"
	"unsafe"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

// maxWide bounds the length of a wide text, whose formula grows with the square of that.
const maxWide = 32

type wideText struct {
	size       int
	characters []rune
}

// wideTexts is indexed by the address of the bytes.
var wideTexts map[unsafe.Pointer]wideText

func (s String) getAddress() unsafe.Pointer {
	return unsafe.Pointer((*reflect.StringHeader)(unsafe.Pointer(&s)).Data)
}

// Text makes a string of characters that were drawn.
func Text(characters []rune) String {
	if !chef.Optimizing {
		return String(characters)
	}
	characters = characters[:chef.Concretize(len(characters))]
	if driver.PreferASCII(characters) {
		return String(characters)
	}
	return newWideText(characters)
}

func newWideText(characters []rune) String {
	if len(characters) == 0 || len(characters) > maxWide {
		return String(characters)
	}
	encoded, size := make([]byte, 4*len(characters)), 0
	for i, c := range characters {
		bytes, width := encode(int(c))
		for start := i; start <= 4*i; start++ {
			here := -byte(chef.Bit(size == start))
			for k, b := range bytes {
				encoded[start+k] |= b & here
			}
		}
		size += width
	}
	encoded = encoded[:size]
	text := *(*String)(unsafe.Pointer(&encoded))
	if wideTexts == nil {
		wideTexts = map[unsafe.Pointer]wideText{}
	}
	wideTexts[text.getAddress()] = wideText{size, characters}
	return text
}

// encode returns a character's UTF-8, padded with zeros.
func encode(c int) (bytes [4]byte, width int) {
	two, three, four := chef.Bit(c >= 0x80), chef.Bit(c >= 0x800), chef.Bit(c >= 0x10000)
	tail := func(shift int) int { return 0x80 | c>>shift&0x3f }
	return [4]byte{
		byte(chef.Choose(four, 0xf0|c>>18, chef.Choose(three, 0xe0|c>>12, chef.Choose(two, 0xc0|c>>6, c)))),
		byte(chef.Choose(four, tail(12), chef.Choose(three, tail(6), chef.Choose(two, tail(0), 0)))),
		byte(chef.Choose(four, tail(6), chef.Choose(three, tail(0), 0))),
		byte(chef.Choose(four, tail(0), 0)),
	}, 1 + two + three + four
}

// getCharacters returns those of a wide text, and nil for any other string.
func (s String) getCharacters() []rune {
	if wideTexts == nil {
		return nil
	}
	text, isKnown := wideTexts[unsafe.Pointer(uintptr(chef.Concretize(uint64(uintptr(s.getAddress())))))]
	if isKnown && text.size == len(s) {
		return text.characters
	}
	return nil
}

func (s String) decode() []rune {
	if characters := s.getCharacters(); characters != nil {
		return characters
	}
	return []rune(string(s))
}

// search returns the first or last index from start to end where part is, or -1. Each index is one branch.
func search(characters, part []rune, start, end int, fromEnd bool) int {
	for n := 0; n <= end-start-len(part); n++ {
		at, same := start+n, 1
		if fromEnd {
			at = end - len(part) - n
		}
		for i, c := range part {
			same &= chef.Bit(characters[at+i] == c)
		}
		if chef.True(same) {
			return at
		}
	}
	return -1
}

func isSpace(c rune) bool {
	if !chef.Optimizing || c >= 0x80 {
		return unicode.IsSpace(c)
	}
	return chef.True(chef.Between(int(c), '\t', '\r') | chef.Bit(c == ' '))
}

// findInWide is find with no bounds, if s is a wide text.
func (s String) findInWide(args ...Object) (Int, bool) {
	if characters := s.getCharacters(); characters != nil && len(args) == 1 {
		if part, ok := args[0].(String); ok {
			return Int(search(characters, part.decode(), 0, len(characters), false)), true
		}
	}
	return 0, false
}
