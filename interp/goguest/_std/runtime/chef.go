package runtime

import "unsafe"

//go:linkname chefOptimizing github.com/chef-symex/chef/symapi/go.Optimizing
var chefOptimizing bool

//go:wasmimport chef concretize
func chefConcretize(value uint64) uint64

//go:wasmimport chef is_symbolic_value
func chefIsSymbolic(value uint64) uint32

//go:wasmimport chef prefer
func chefPrefer(condition uint32) uint32

//go:wasmimport chef limit
//go:noescape
func chefLimit(name unsafe.Pointer, size uint32)

//go:wasmimport chef oversized_allocation
func chefOversizedAllocation(size uint64)

func chefReportOutOfMemory() {
	const name = "memory"
	chefLimit(unsafe.Pointer(unsafe.StringData(name)), uint32(len(name)))
}

// chefCheckRequest ends the run if Go on 64-bit Linux would request more than 2 GiB for count elements. Past its own
// maximum it panics before it requests anything, as it does here.
func chefCheckRequest(elementSize, count uintptr) {
	const largeSize, maxAllocation, maxAllocOnLinux = 1 << 16, 2 << 30, 1 << 48
	if elementSize == 0 {
		return
	}
	if count > maxAllocation/elementSize && count <= maxAllocOnLinux/elementSize {
		chefOversizedAllocation(uint64(count * elementSize))
	}
	// Each large size is a costly path, so the search seldom takes that side.
	if chefOptimizing && chefIsSymbolic(uint64(count)) != 0 {
		isSmall := count < largeSize/elementSize
		chefPrefer(uint32(*(*uint8)(unsafe.Pointer(&isSmall))))
	}
}

// ChefCheckRepeat precedes the repetition of a text, which would fork on the count before it requests any memory.
func ChefCheckRepeat(size, count int) {
	if chefOptimizing && chefIsSymbolic(uint64(count)) != 0 {
		size = int(chefConcretize(uint64(size)))
		chefCheckRequest(uintptr(size), uintptr(count))
	}
}

// chefMapSeed replaces the random numbers from which a map takes its seed and the start of an iteration.
var chefMapSeed uint64

// ChefSeedMaps varies the order of the maps with more than 8 entries. Smaller ones keep the order of their slots.
func ChefSeedMaps(seed uint32) { chefMapSeed = (uint64(seed) * 0x9e3779b97f4a7c15) &^ 7 }

// chefArena serves the first allocations of a symbolic run. That is safe as its copy of the memory runs only
// symbolically from then on, and so never collects.
var (
	chefArena     [1 << 20 / 8]uint64
	chefArenaUsed uintptr
)

// chefBump returns zeroed memory, or nil.
func chefBump(size uintptr) unsafe.Pointer {
	if size == 0 || size > unsafe.Sizeof(chefArena)-chefArenaUsed {
		return nil
	}
	block := add(unsafe.Pointer(&chefArena), chefArenaUsed)
	chefArenaUsed += alignUp(size, 8)
	return block
}

func chefBox(value uint64) unsafe.Pointer {
	box := mallocgc(8, uint64Type, false)
	*(*uint64)(box) = value
	return box
}

// chefHeapCeiling is the size of the heap up to which no collection starts by itself.
var chefHeapCeiling uint64

func chefIsWithinHeadroom() bool { return gcController.heapLive.Load() < chefHeapCeiling }

// ChefDelayCollection lets the heap grow by this many bytes before a collection starts. It also keeps the stack from
// shrinking, as growing it again would be work for every path.
func ChefDelayCollection(bytes uint64) {
	chefHeapCeiling = gcController.heapLive.Load() + bytes
	debug.gcshrinkstackoff = 1
}

// ChefGetHeapSize returns the size of the heap, and reports whether a collection is under way.
func ChefGetHeapSize() (size uint64, isCollecting bool) {
	return gcController.heapLive.Load(), gcphase != _GCoff || !isSweepDone()
}
