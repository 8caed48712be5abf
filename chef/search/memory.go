package search

import (
	"fmt"

	"github.com/chef-symex/chef/chef/native"
)

// MinMemory is the least that Options.MaxMemory can be.
const MinMemory = 256 << 20

const minDefaultMemory, defaultMemoryPerJob = 2 << 30, 256 << 20

// baseBytes is for the interpreter's machine code, and the snapshots.
const baseBytes = 128 << 20

// memoryPlan divides Options.MaxMemory. Sizes are in bytes, and for one worker.
type memoryPlan struct {
	jobs int
	// cacheBytes is for expressions and checkpoints, and stateBytes for pending states.
	cacheBytes, stateBytes int
	// guestGrowth is how far a worker's interpreter may outgrow its snapshot. Only triage runs one that needs more.
	guestGrowth int
}

// GuestMemory is the option of [native.Compile] that keeps one interpreter within a quarter of MaxMemory.
func (o Options) GuestMemory() native.Option { return native.MaxMemory(o.WithDefaults().MaxMemory / 4) }

// seedCopyBytes is what a worker needs for each value of the longest seed: 8 bytes in each tape, buffer and pool.
const seedCopyBytes = 8 * 12

// GetMinMemory returns the least MaxMemory for samples of totalBytes, of which the largest has largestBytes. They are
// kept as files and packed, and a sequence has up to twice its length in slots.
func GetMinMemory(largestBytes, totalBytes int64) int64 {
	const copiesOfTotal = 3
	return max(MinMemory, baseBytes+2*(2*largestBytes*seedCopyBytes+copiesOfTotal*totalBytes))
}

// GetHeapLimit returns the part of MaxMemory that is for Go's heap. The rest is for the guests' memories and machine code.
func (o Options) GetHeapLimit() int64 {
	const machineCodeBytes = 40 << 20
	return o.WithDefaults().MaxMemory/4*3 - machineCodeBytes
}

// planMemory fits as many workers as it can in half of the memory, with an interpreter of snapshotBytes.
func (o Options) planMemory(snapshotBytes int) memoryPlan {
	const (
		copiesPerWorker = 3 // the VM's bytes, its flags, and what the concrete runs write
		minGrowth       = 24 << 20
		maxCacheBytes   = 384 << 20 // a larger cache only makes each lookup slower
	)
	total, maxValueCount := int(o.MaxMemory), 0
	for _, seed := range o.Seeds {
		maxValueCount = max(maxValueCount, seed.CountValues())
	}
	jobs := max(1, min(o.Jobs, total/2/(copiesPerWorker*snapshotBytes+minGrowth+maxValueCount*seedCopyBytes)))
	perJob := (total - baseBytes) / jobs
	return memoryPlan{jobs: jobs, cacheBytes: min(perJob/4, maxCacheBytes), stateBytes: perJob / 5, guestGrowth: max(perJob/16, minGrowth)}
}

// getMaxMutantLength shortens mutants as inputs fill their budget, since any mutant may be kept.
func (p memoryPlan) getMaxMutantLength(usedBytes int) int {
	const minLength, bytesPerElement = 1<<12 - 1, 128 // 8 for each of up to two slots, times 8 such inputs
	return max((p.stateBytes-usedBytes)/bytesPerElement, minLength)
}

// getAddressSpace returns the address space that a search reserves, most of which it never touches.
func (o Options) getAddressSpace() int64 {
	const machineCodeBytes, runtimeBytes = 128 << 20, 192 << 20
	// Each worker has two interpreters and a VM. Triage, loading and the first call have a few more.
	guestCount, machineCount := int64(2*o.Jobs+3), int64(o.Jobs+2)
	return runtimeBytes + o.MaxMemory*3/2 + guestCount*o.MaxMemory/4 + machineCount*machineCodeBytes
}

// FitAddressSpace lowers MaxMemory, and then Jobs, until a search fits in so many bytes of address space.
func (o *Options) FitAddressSpace(freeBytes int64) error {
	const step = 64 << 20
	fitted := o.WithDefaults()
	for fitted.getAddressSpace() > freeBytes {
		switch {
		case fitted.MaxMemory-step >= max(MinMemory, int64(fitted.Jobs)*defaultMemoryPerJob):
			fitted.MaxMemory -= step
		case fitted.Jobs > 1:
			fitted.Jobs--
		case fitted.MaxMemory > MinMemory:
			fitted.MaxMemory = MinMemory
		default:
			return fmt.Errorf("a search needs %d MiB more of address space", (fitted.getAddressSpace()-freeBytes)>>20+1)
		}
	}
	o.MaxMemory, o.Jobs = fitted.MaxMemory, fitted.Jobs
	return nil
}
