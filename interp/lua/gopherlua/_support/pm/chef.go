package pm

import chef "github.com/chef-symex/chef/symapi/go"

// program is a compiled pattern.
type program struct {
	insts    []inst
	MustHead bool
}

const maxPrograms = 512

// programs holds what the runs before a snapshot have compiled, so that no path compiles it again.
var programs = map[string]*program{}

func getProgram(pattern string) *program {
	isCacheable := !chef.Optimizing || !chef.IsSymbolicString(pattern)
	if isCacheable {
		if known := programs[pattern]; known != nil {
			return known
		}
	}
	parsed := parsePattern(newScanner([]byte(pattern)), true)
	compiled := &program{compilePattern(parsed), parsed.MustHead}
	if isCacheable {
		if len(programs) == maxPrograms {
			clear(programs)
		}
		programs[pattern] = compiled
	}
	return compiled
}

// namedClasses has a table of members for each class that a letter names, such as %d.
var namedClasses = func() (tables ['z' + 1]*[256]uint8) {
	for _, name := range "acdlpsuwxzACDLPSUWXZ" {
		tables[name] = new([256]uint8)
		for c := range tables[name] {
			tables[name][c] = uint8(chef.Bit((&singleClass{int(name)}).Matches(c)))
		}
	}
	return tables
}()

// matches is Matches with no branch on the character.
func matches(c class, ch byte) bool {
	if !chef.Optimizing {
		return c.Matches(int(ch))
	}
	return chef.True(getMembership(c, ch))
}

func getMembership(c class, ch byte) int {
	switch c := c.(type) {
	case *singleClass:
		if name := c.Class; name >= 'A' && name <= 'z' {
			if table := namedClasses[chef.Concretize(name)]; table != nil {
				return int(table[ch])
			}
		}
		return chef.Bit(int(ch) == c.Class)
	case *rangeClass:
		low, isLow := c.Begin.(*charClass)
		high, isHigh := c.End.(*charClass)
		if isLow && isHigh {
			return chef.Between(int(ch), low.Ch, high.Ch)
		}
	case *setClass:
		found := 0
		for _, part := range c.Classes {
			found |= getMembership(part, ch)
		}
		return found ^ chef.Bit(c.IsNot)
	}
	return chef.Bit(c.Matches(int(ch)))
}
