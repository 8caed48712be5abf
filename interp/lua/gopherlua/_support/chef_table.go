package lua

// Tables with symbolic keys. Go's maps hash their keys, so a symbolic one is stored under a proxy, which hashes
// by its address. Finding a key that is symbolic, or that may equal a symbolic one, compares it with each candidate.

import (
	"math"

	"github.com/chef-symex/chef/interp/goguest/driver"
	chef "github.com/chef-symex/chef/symapi/go"
)

type proxyKey struct{ LValue }

func isSymbolic(value LValue) bool {
	switch value := value.(type) {
	case LString:
		return chef.IsSymbolicString(string(value))
	case LNumber:
		return chef.IsSymbolic(math.Float64bits(float64(value)))
	}
	return false
}

func (tb *LTable) mustScanFor(key string) bool {
	return chef.Optimizing && (tb.proxyKeys != nil || chef.IsSymbolicString(key))
}

// findSlot returns the key under which the table's maps hold a key, or would hold it.
func (tb *LTable) findSlot(key LValue) LValue {
	if !chef.Optimizing {
		return key
	}
	if !isSymbolic(key) {
		for _, stored := range tb.proxyKeys {
			if stored.LValue == key {
				return stored
			}
		}
		return key
	}
	for _, stored := range tb.keys {
		if getActualKey(stored) == key {
			return stored
		}
	}
	return &proxyKey{key}
}

func getActualKey(slot LValue) LValue {
	if stored, ok := slot.(*proxyKey); ok {
		return stored.LValue
	}
	return slot
}

func (tb *LTable) getScanning(key LValue) LValue {
	var value LValue
	switch slot := tb.findSlot(key).(type) {
	case LString:
		value = tb.strdict[string(slot)]
	default:
		value = tb.dict[slot]
	}
	if value == nil {
		return LNil
	}
	return value
}

// noteKey is called with each key that is new to the table.
func (tb *LTable) noteKey(slot LValue) {
	if stored, ok := slot.(*proxyKey); ok {
		tb.proxyKeys = append(tb.proxyKeys, stored)
	}
}

// markLibraryTables marks the tables that GopherLua fills from a Go map. Any other has the order of insertion.
func markLibraryTables(L *LState) {
	L.GetTypeMetatable(lFileClass).(*LTable).hasSeededOrder = true
	L.GetField(L.GetGlobal("package"), "loaded").(*LTable).ForEach(func(_, library LValue) {
		library.(*LTable).hasSeededOrder = true
	})
}

// Next is lua_next.
func (tb *LTable) Next(key LValue) (LValue, LValue) {
	if tb.hasSeededOrder && isVisible(running.currentFrame.Parent) {
		driver.ReportOrder(chef.SeededOrder)
	}
	if number, ok := key.(LNumber); !ok || !isArrayKey(number) {
		key = tb.findSlot(key)
	}
	slot, value := tb.next(key)
	return getActualKey(slot), value
}
