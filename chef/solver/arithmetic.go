package solver

import (
	"math/bits"

	"github.com/go-air/gini/z"

	"github.com/chef-symex/chef/chef/expr"
)

// selectBit is an if-then-else that folds equal and constant arms.
func (c *circuit) selectBit(cond, a, b z.Lit) z.Lit {
	switch {
	case a == b:
		return a
	case a == c.T:
		return c.Or(cond, b)
	case b == c.T:
		return c.Or(cond.Not(), a)
	}
	return c.Choice(cond, a, b)
}

func (c *circuit) selectWord(cond z.Lit, a, b word) word {
	return buildWord(max(len(a), len(b)), func(i int) z.Lit { return c.selectBit(cond, c.getBit(a, i), c.getBit(b, i)) })
}

func (c *circuit) buildEqual(a, b word) z.Lit {
	same := c.T
	for i := range max(len(a), len(b)) {
		same = c.And(same, c.Xor(c.getBit(a, i), c.getBit(b, i)).Not())
	}
	return same
}

func (c *circuit) buildLess(a, b word) z.Lit {
	less := c.F
	for i := range max(len(a), len(b)) {
		x, y := c.getBit(a, i).Not(), c.getBit(b, i)
		less = c.Or(c.And(x, y), c.And(c.Or(x, y), less))
	}
	return less
}

func (c *circuit) add(size int, a, b word, carry z.Lit) word {
	return buildWord(size, func(i int) z.Lit {
		x, y := c.getBit(a, i), c.getBit(b, i)
		halfSum := c.Xor(x, y)
		sum := c.Xor(halfSum, carry)
		carry = c.Or(c.And(x, y), c.And(halfSum, carry))
		return sum
	})
}

func (c *circuit) subtract(size int, a, b word) word {
	return c.add(size, a, buildWord(size, func(i int) z.Lit { return c.getBit(b, i).Not() }), c.T)
}

func (c *circuit) multiply(size int, a, b word) (product word) {
	for shift, digit := range b {
		if digit != c.F {
			row := buildWord(size, func(i int) z.Lit { return c.And(digit, c.getBit(a, i-shift)) })
			product = c.add(size, product, row, c.F)
		}
	}
	return product
}

// divide is long division over size bits. By zero it gives all ones and a, as Fold does.
func (c *circuit) divide(size int, a, b word) (quotient, remainder word) {
	width := len(b)
	if nonZero := c.Ors(b...); nonZero != c.T {
		width = max(width, size)
	}
	quotient = make(word, size)
	for i := size - 1; i >= 0; i-- {
		remainder = append(word{c.getBit(a, i)}, remainder[:min(len(remainder), width)]...)
		quotient[i] = c.buildLess(remainder, b).Not()
		remainder = c.selectWord(quotient[i], c.subtract(len(remainder), remainder, b), remainder)
	}
	return quotient, remainder
}

func (c *circuit) shift(op expr.Op, width int, a, count word) word {
	for stage := range bits.Len(uint(width - 1)) {
		by, from := 1<<stage, a
		a = c.selectWord(c.getBit(count, stage), buildWord(width, func(i int) z.Lit {
			switch op {
			case expr.Shl:
				return c.getBit(from, i-by)
			case expr.LShr:
				return c.getBit(from, i+by)
			}
			return c.getBit(from, min(i+by, width-1))
		}), from)
	}
	return a
}

func (c *circuit) countBits(op expr.Op, width int, a word) (count word) {
	if op != expr.Popcnt {
		count = c.buildConstant(uint64(width))
	}
	for i := range width {
		switch op {
		case expr.Clz:
			count = c.selectWord(c.getBit(a, i), c.buildConstant(uint64(width-1-i)), count)
		case expr.Ctz:
			count = c.selectWord(c.getBit(a, width-1-i), c.buildConstant(uint64(width-1-i)), count)
		default:
			count = c.add(bits.Len(uint(i+1)), count, nil, c.getBit(a, i))
		}
	}
	return count
}
