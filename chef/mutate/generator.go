package mutate

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/chef-symex/chef/chef/input"
)

// generator is the [input.Generator] of one run. Its distribution varies from run to run, as in swarm testing.
type generator struct {
	*Mutator
	// meanLength is that of a list or a sequence above its minimum, until the run has drawn many fields.
	meanLength float64
	// simplestShare is the probability of the simplest value, beside that of any other.
	simplestShare float64
	fieldCount    int
	// integers holds the wide integers so far, and lastElements the last sequence. Equal values take rare paths.
	integers     []uint64
	lastElements []uint64
}

// PrepareGeneration returns the start of an input, and a generator for the rest. The start is empty, or a part of a parent.
// If rejected has fields, it is mostly that without its last few, so that a filter tries again and keeps the values before.
func (m *Mutator) PrepareGeneration(rejected input.Sample) (input.Input, input.Generator) {
	g := &generator{Mutator: m, meanLength: pick(m, []float64{1, 2, 2, 4, 6, 12}), simplestShare: pick(m, []float64{0, 0, 0.2, 0.5})}
	if last := len(rejected.Fields) - 1; last >= 0 && !m.hasChance(8) {
		return rejected.Input[:rejected.Fields[last-m.pickSmall(last)].Index], g
	}
	if m.pool.CountParents() > 0 && m.hasChance(3) {
		if parent := m.pool.PickParent(); len(parent.Fields) > 0 {
			return parent.Input[:pick(m, parent.Fields).Index], g
		}
	}
	return nil, g
}

func (g *generator) GenerateInteger(c input.Choice, isLength bool) uint64 {
	// Past halvingCount fields, lengths shrink and the simplest values prevail, so that a recursive value ends.
	const halvingCount, maxUniform = 128, 1 << 8
	g.fieldCount++
	scale := math.Exp2(-float64(g.fieldCount / halvingCount))
	switch {
	case isLength:
		return min(uint64(g.random.ExpFloat64()*(g.meanLength+0.5)*scale), c.Max())
	case g.random.Float64() >= (1-g.simplestShare)*min(2*scale, 1):
		return c.Simplest
	case c.Max() < maxUniform:
		return g.random.Uint64N(c.Max() + 1)
	case len(g.integers) > 0 && g.hasChance(8):
		return c.Coerce(c.Simplest + pick(g.Mutator, g.integers))
	}
	value := g.changeInteger(input.Field{Choice: c}, c.Simplest)
	if bits.Len64(c.Max()) >= 63 && g.hasChance(2) {
		value = c.Coerce(c.Simplest + pickFloatRank(g.random))
	}
	g.integers = append(g.integers, value-c.Simplest)
	return value
}

// pickFloatRank returns the rank of a float of everyday magnitude, or of an infinity or a NaN. A guest draws a float as
// its rank, which is its bits if it is positive, and few of those are such floats.
func pickFloatRank(random *rand.Rand) uint64 {
	magnitudes := [...]float64{float64(random.IntN(10)), random.Float64(), 1000 * random.ExpFloat64(), math.Inf(1), math.NaN()}
	return math.Float64bits(magnitudes[random.IntN(len(magnitudes))]) ^ -random.Uint64N(2)
}

func (g *generator) AppendElements(in input.Input, c input.Choice, count int) input.Input {
	start, repeatsLast := len(in), g.hasChance(8)
	for i := range count {
		var element uint64
		switch {
		case repeatsLast && i < len(g.lastElements):
			element = g.lastElements[i]
		case g.hasChance(2):
			r := pick(g.Mutator, c.Ranges)
			element = r.Low + g.random.Uint64N(r.High-r.Low+1)
		default:
			element = g.pickElement(input.Field{Element: c}, in[start:])
		}
		in = append(in, c.Coerce(element))
	}
	g.lastElements = in[start:]
	return in
}
