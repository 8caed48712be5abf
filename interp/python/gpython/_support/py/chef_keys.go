package py

// Dicts and sets with symbolic keys. Go's maps hash their keys, so a symbolic one is stored under a concrete
// proxy. Finding a key that is symbolic, or that may equal a symbolic one, compares it with each candidate.

import (
	"math"
	"strconv"

	chef "github.com/chef-symex/chef/symapi/go"
)

// No text starts with this byte.
const proxyPrefix = "\xff"

// symbolicKeys holds the key of each proxy that a dict has been given.
var symbolicKeys StringDict

// getActualKey returns the key that a dict's map holds as slot.
func getActualKey(slot string) String {
	if symbolicKeys != nil {
		if key, ok := symbolicKeys[slot]; ok {
			return key.(String)
		}
	}
	return String(slot)
}

// findSlot returns the key under which the map holds a key. For a symbolic key that it lacks, that is proxyPrefix.
func (d StringDict) findSlot(key string) string {
	if !chef.Optimizing {
		return key
	}
	return d.scan(key)
}

// findItemSlot is findSlot for a read by the program, which may be of an environment variable.
func (d StringDict) findItemSlot(key string) string {
	if d.isEnvironment() {
		OnEnvironmentRead(key)
	}
	return d.findSlot(key)
}

func (d StringDict) scan(key string) string {
	if chef.IsSymbolicString(key) {
		for slot := range d {
			if string(getActualKey(slot)) == key {
				return slot
			}
		}
		return proxyPrefix
	}
	for slot, stored := range symbolicKeys {
		if _, isHeld := d[slot]; isHeld && string(stored.(String)) == key {
			return slot
		}
	}
	return key
}

func (d StringDict) store(key string, value Object) {
	slot := d.findSlot(key)
	if chef.Optimizing && slot == proxyPrefix {
		if symbolicKeys == nil {
			symbolicKeys = StringDict{}
		}
		slot += strconv.Itoa(len(symbolicKeys))
		symbolicKeys[slot] = String(key)
		if d["__name__"] != nil || d["__builtins__"] != nil {
			// These are the globals of some code.
			slot = GetKeyword(slot)
		}
	}
	d[slot] = value
}

// AsNamespace makes each key concrete, as the interpreter looks up names in the map itself.
func (d StringDict) AsNamespace() StringDict {
	for i := 0; i < len(symbolicKeys); i++ {
		slot := proxyPrefix + strconv.Itoa(i)
		if value, isHeld := d[slot]; isHeld {
			delete(d, slot)
			d[GetKeyword(slot)] = value
		}
	}
	return d
}

// GetKeyword returns a dict's key as the name of an argument, which must be concrete.
func GetKeyword(slot string) string {
	if symbolicKeys == nil {
		return slot
	}
	name := []byte(getActualKey(slot))
	for i, c := range name {
		name[i] = chef.Concretize(c)
	}
	return string(name)
}

// proxyItem is a symbolic item of a set. It hashes by its address.
type proxyItem struct{ Object }

var anySetHasProxy bool

func getActualItem(slot Object) Object {
	if stored, ok := slot.(*proxyItem); ok {
		return stored.Object
	}
	return slot
}

func isSymbolic(item Object) bool {
	switch item := item.(type) {
	case String:
		return chef.IsSymbolicString(string(item))
	case Int:
		return chef.IsSymbolic(item)
	case Float:
		return chef.IsSymbolic(math.Float64bits(float64(item)))
	}
	return false
}

// findSlot returns the key under which the set's map holds an item, or would hold it.
func (s *Set) findSlot(item Object) Object {
	if !chef.Optimizing {
		return item
	}
	item = getActualItem(item)
	isItemSymbolic := isSymbolic(item)
	if isItemSymbolic || anySetHasProxy {
		for slot := range s.items {
			if getActualItem(slot) == item {
				return slot
			}
		}
	}
	if isItemSymbolic {
		anySetHasProxy = true
		return &proxyItem{item}
	}
	return item
}
