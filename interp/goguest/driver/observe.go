//go:build wasip1

package driver

// This file reports what a run depends on that may differ on the user's machine.

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"syscall"

	chef "github.com/chef-symex/chef/symapi/go"
)

var (
	isLoading bool
	// loadLimit is the first limit that loading met. It applies to every later call too.
	loadLimit      string
	reportedOrders chef.Order
	// inexactFunctions has an element for each function that calls math.ChefAdjustResult.
	inexactFunctions [3]struct {
		isReported bool
		// errorULPs is the error that a simulation has drawn, in units in the last place.
		errorULPs int64
	}
)

func init() { math.ChefAdjustResult, syscall.ChefOnLimit = adjustInexactResult, ReportLimit }

// resetObservations precedes each run, which reports its own.
func resetObservations() {
	reportedOrders = 0
	clear(inexactFunctions[:])
	if isLoading {
		loadLimit = ""
	} else if loadLimit != "" {
		chef.Limit(loadLimit)
	}
}

// ReportLimit calls chef.Limit.
func ReportLimit(name string) {
	if isLoading {
		loadLimit = cmp.Or(loadLimit, name)
	}
	chef.Limit(name)
}

// ReportOrder calls chef.ObserveOrder, unless this run has reported these kinds already.
func ReportOrder(kinds chef.Order) {
	if kinds&^reportedOrders != 0 {
		reportedOrders |= kinds
		chef.ObserveOrder(kinds)
	}
}

// FormatAddress replaces %p. The result has the width that it has on 64-bit Linux, and varies with the hash seed.
func FormatAddress(pointer any) string {
	const heapStart = 0xc000000000
	ReportOrder(chef.AddressOrder)
	offset := uint32(reflect.ValueOf(pointer).Pointer()) ^ (chef.HashSeed()*0x9e3779b9)&^7
	return fmt.Sprintf("%#x", heapStart+uint64(offset))
}

// UseExtension reports the use of a feature that Chef adds to the interpreter, and whether it is to work. A simulation
// also explores the stock behavior.
func UseExtension(name string) bool { return !chef.Unmodeled(name) || chef.Integer(0, 1) == 0 }

// adjustInexactResult takes a result whose low bits are all zero as exact.
func adjustInexactResult(function int, result float64) float64 {
	const lowBits = 1<<24 - 1
	bits, state := math.Float64bits(result), &inexactFunctions[function]
	if !(chef.Optimizing && chef.IsSymbolic(bits)) && (bits&lowBits == 0 || math.IsNaN(result)) {
		return result
	}
	if !state.isReported {
		state.isReported = true
		if chef.Unmodeled("the last bit of an inexact function of the math library") {
			state.errorULPs = chef.Concretize(chef.Integer(-1, 1))
		}
	}
	return math.Float64frombits(bits + uint64(state.errorULPs))
}
