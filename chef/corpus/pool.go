package corpus

import (
	"cmp"
	"math/bits"
	"math/rand/v2"

	"github.com/chef-symex/chef/chef/input"
)

// Params holds the switches and the tuning values of selection.
type Params struct {
	// PreferNewInputs gives the newest parents and fragments more turns, as a slow test has no time to try all alike.
	PreferNewInputs bool
	// KeepSmallestInputs keeps the smallest input of each edge. EdgeShare of the parents and fragments are those, of the
	// rarest of up to EdgeTournamentSize edges. An input replaces another if it is 1/ReductionDivisor smaller.
	KeepSmallestInputs                   bool
	EdgeShare                            float64
	EdgeTournamentSize, ReductionDivisor int
	// EdgeStride is how many of a run's new edges one stands for. Most are in straight-line code.
	EdgeStride int
	// NewInputCount is how many of the last entries count as new.
	NewInputCount int
	// TournamentSize is how many entries compete to be the next parent, and half the most that do to be a fragment.
	TournamentSize int
	// WeighTokensBySite picks all the tokens of one site together at most as often as MaxSiteWeight others.
	WeighTokensBySite bool
	MaxSiteWeight     int
	// MutationsPerParent is for a parent of mean speed.
	MutationsPerParent int
}

// DefaultParams returns the tuned values, with every heuristic on.
func DefaultParams() Params {
	return Params{
		KeepSmallestInputs: true, EdgeShare: 0.6, EdgeTournamentSize: 12, ReductionDivisor: 8, EdgeStride: 16,
		PreferNewInputs: true, NewInputCount: 32, TournamentSize: 3, MutationsPerParent: 32,
		WeighTokensBySite: true, MaxSiteWeight: 32,
	}
}

// Pool is the material of one mutator. It serves one goroutine.
type Pool struct {
	Dictionary
	params *Params
	random *rand.Rand

	parents    []entry
	totalSteps int64 // of parents
	// parent gets remainingMutations more turns.
	parent             input.Sample
	remainingMutations int

	fragments  []entry
	addedBytes int
	edges      edgeIndex
}

type entry struct {
	input.Sample
	steps           int64
	turnCount, size int
}

func (p *Pool) newEntry(sample input.Sample, steps int64) entry {
	p.addedBytes += sample.Input.GetByteCount()
	return entry{Sample: sample, steps: steps, size: GetSize(sample)}
}

// GetSize returns the number of a sample's fields and elements.
func GetSize(sample input.Sample) int {
	size := len(sample.Fields)
	for i := range sample.Fields {
		size += len(sample.GetElements(i))
	}
	return size
}

// getUsage is lower for an entry that has been mutated less for its size.
func (e *entry) getUsage() int { return (e.turnCount + 1) * (e.size + 2) }

// NewPool returns an empty pool.
func NewPool(params *Params, random *rand.Rand) *Pool {
	return &Pool{siteTokenCounts: map[uint64]int{}, params: params, random: random}
}

// PickToken returns one of the tokens, of which there must be some.
func (p *Pool) PickToken() []uint64 {
	for {
		index := p.random.IntN(len(p.Tokens))
		if !p.params.WeighTokensBySite || p.random.IntN(p.siteTokenCounts[p.tokenSites[index]]+1) < p.params.MaxSiteWeight {
			return p.Tokens[index]
		}
	}
}

// PickSmall returns a number up to limit, more often a small one.
func PickSmall(random *rand.Rand, limit int) int {
	return random.IntN(1 + min(limit, 2<<random.IntN(bits.Len(uint(limit))+1)))
}

// GetAddedBytes bounds the memory that the pool's inputs take.
func (p *Pool) GetAddedBytes() int { return p.addedBytes }

// CountParents returns the number of inputs to mutate.
func (p *Pool) CountParents() int { return len(p.parents) }

// AddParent adds an input to mutate, with the steps that its run took.
func (p *Pool) AddParent(sample input.Sample, steps int64) {
	p.parents, p.totalSteps = append(p.parents, p.newEntry(sample, steps)), p.totalSteps+steps
}

// NextParent returns the input to mutate. It stays for some turns, fewer if it is slow. The next is a new one that has
// had no turn, or the least used of a few.
func (p *Pool) NextParent() input.Sample {
	p.remainingMutations--
	if p.remainingMutations >= 0 {
		return p.parent
	}
	chosen := p.pickAny(p.parents)
	for range p.params.TournamentSize - 1 {
		if other := p.pickAny(p.parents); other.getUsage() < chosen.getUsage() {
			chosen = other
		}
	}
	if other := p.pickNew(p.parents); other.turnCount == 0 && p.params.PreferNewInputs {
		chosen = other
	}
	chosen = cmp.Or(p.pickByEdge(), chosen)
	chosen.turnCount++
	turns, meanSteps := int64(p.params.MutationsPerParent), p.totalSteps/int64(len(p.parents))
	p.parent, p.remainingMutations = chosen.Sample, int(min(max(turns*meanSteps/(chosen.steps+1), turns/16), turns*2))
	return p.parent
}

// PickParent returns any parent.
func (p *Pool) PickParent() input.Sample { return cmp.Or(p.pickByEdge(), p.pickAny(p.parents)).Sample }

func (p *Pool) pickAny(entries []entry) *entry { return &entries[p.random.IntN(len(entries))] }

func (p *Pool) pickNew(entries []entry) *entry {
	return &entries[len(entries)-1-PickSmall(p.random, min(len(entries)-1, p.params.NewInputCount))]
}

// CountFragments returns the number of fragments.
func (p *Pool) CountFragments() int { return len(p.fragments) }

// AddFragment adds an input that is no larger than it must be to reach something new.
func (p *Pool) AddFragment(sample input.Sample) {
	if len(sample.Fields) > 0 {
		p.fragments = append(p.fragments, p.newEntry(sample, 0))
	}
	p.AddLexemes(sample)
}

// AddLexemes adds the lexemes of a sample to the dictionary.
func (p *Pool) AddLexemes(sample input.Sample) {
	for i := range sample.Fields {
		p.addLexemes(sample.GetElements(i))
	}
}

// PickFragment returns a fragment, most often a short one or a new one.
func (p *Pool) PickFragment() input.Sample {
	if p.params.PreferNewInputs && p.random.IntN(3) == 0 {
		return p.pickNew(p.fragments).Sample
	}
	if smallest := p.pickByEdge(); smallest != nil && len(smallest.Fields) > 0 && p.random.IntN(2) == 0 {
		return smallest.Sample
	}
	chosen := p.pickAny(p.fragments)
	for range p.random.IntN(2 * p.params.TournamentSize) {
		if other := p.pickAny(p.fragments); other.size < chosen.size {
			chosen = other
		}
	}
	return chosen.Sample
}
