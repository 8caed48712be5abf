package py

// The order of dicts and sets. They are Go maps, so on stock it differs from one iteration to the next.

import (
	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

// rotate starts an iteration at an entry that the hash seed chooses, as Go does at random.
func rotate[T any](entries []T) []T {
	if len(entries) < 2 || chef.HashSeed() == 0 {
		return entries
	}
	start := int(chef.HashSeed()) % len(entries)
	return append(entries[start:], entries[:start]...)
}

// observeOrder reports the order unless the driver itself is iterating.
func observeOrder() {
	if Depth > 0 {
		driver.ReportOrder(chef.SeededOrder)
	}
}

func newMapIterator(entries Tuple) *Iterator {
	return &Iterator{Seq: Tuple(rotate(entries)), isSeeded: len(entries) > 1}
}

func observeEntries[T any](entries []T) []T {
	if len(entries) > 1 {
		observeOrder()
	}
	return rotate(entries)
}

func (d StringDict) observeSlots() (slots []string) {
	for slot := range d {
		slots = append(slots, slot)
	}
	return observeEntries(slots)
}

func (s *Set) observeSlots() (slots []Object) {
	for slot := range s.items {
		slots = append(slots, slot)
	}
	return observeEntries(slots)
}

// hasTotalOrder reports whether the entries are all strings or all integers, so that equal ones are indistinguishable.
func hasTotalOrder(entries Tuple) bool {
	for _, entry := range entries {
		if entry.Type() != entries[0].Type() || entry.Type() != StringType && entry.Type() != IntType {
			return false
		}
	}
	return true
}

// IgnoreOrder calls consume on an iterable, or on an iterator of it that does not report its order. The result of
// consume must not depend on that order, or if needsTotalOrder is set, must not where the entries have a total order.
func IgnoreOrder(iterable Object, needsTotalOrder bool, consume func(Object)) {
	replacement := iterable
	switch iterable.(type) {
	case StringDict, *Set, *FrozenSet:
		replacement, _ = Iter(iterable)
	}
	iterator, isIterator := replacement.(*Iterator)
	if !isIterator || !iterator.isSeeded || iterator.Pos > 0 || needsTotalOrder && !hasTotalOrder(iterator.Seq.(Tuple)) {
		consume(iterable)
		return
	}
	iterator.isSeeded = false
	consume(iterator)
	iterator.isSeeded = iterator.Pos < len(iterator.Seq.(Tuple))
}

// iterateInAnyOrder is Iterate for a function whose effect does not depend on the order.
func iterateInAnyOrder(iterable Object, visit func(Object) bool) (err error) {
	IgnoreOrder(iterable, false, func(iterable Object) { err = Iterate(iterable, visit) })
	return err
}

var formatAddress = driver.FormatAddress
