package program

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/input"
)

// Input is all that one run of a program is given.
type Input struct {
	// Args leaves out the program's name.
	Args  []string
	Stdin []byte
	// Marked holds the values that the program draws itself.
	Marked input.Input
}

// Case returns the input as a report has it.
func (in Input) Case() chef.Case {
	c := chef.Case{Args: []string{}, Stdin: hex.EncodeToString(in.Stdin), Shown: []string{}}
	for i, arg := range in.Args {
		c.Args, c.Shown = append(c.Args, hex.EncodeToString([]byte(arg))), append(c.Shown, fmt.Sprintf("argv[%d] = %q", i+1, arg))
	}
	if len(in.Stdin) > 0 {
		c.Shown = append(c.Shown, fmt.Sprintf("stdin = %q", in.Stdin))
	}
	var values []string
	for _, v := range in.Marked {
		values = append(values, strconv.FormatUint(v, 16))
	}
	c.Marked = strings.Join(values, ".")
	return c
}

// ParseInput is the inverse of [Input.Case].
func ParseInput(c chef.Case) (in Input, err error) {
	for _, arg := range c.Args {
		decoded, err := hex.DecodeString(arg)
		if err != nil {
			return in, errors.New("an argument is not in hex")
		}
		in.Args = append(in.Args, string(decoded))
	}
	if in.Stdin, err = hex.DecodeString(c.Stdin); err != nil {
		return in, errors.New("the standard input is not in hex")
	}
	for word := range strings.FieldsFuncSeq(c.Marked, func(r rune) bool { return r == '.' }) {
		v, err := strconv.ParseUint(word, 16, 64)
		if err != nil {
			return in, errors.New("the marked values are not hex numbers with dots between them")
		}
		in.Marked = append(in.Marked, v)
	}
	return in, nil
}

// formatField formats a value that the program made symbolic.
func formatField(name string, drawn input.Input, f input.Field) string {
	if f.Capacity == 0 {
		return fmt.Sprintf("%s = %d", name, f.Low+int64(drawn[f.Index]))
	} else if f.Element.Max() > 0xff {
		return fmt.Sprintf("%s = %d", name, drawn.GetElements(f))
	}
	return fmt.Sprintf("%s = %q", name, input.ToBytes(drawn.GetElements(f)))
}
