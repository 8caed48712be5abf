package cupa

// classes is a set of classes, from which one can be picked at random.
type classes[K comparable, C any] struct {
	list    []class[K, C]
	indices map[K]int32
}

type class[K comparable, C any] struct {
	key     K
	members C
}

// getMembers returns the members of a class, which it adds if it is missing.
func (c *classes[K, C]) getMembers(key K) *C {
	index, ok := c.indices[key]
	if !ok {
		if c.indices == nil {
			c.indices = map[K]int32{}
		}
		index = int32(len(c.list))
		c.indices[key], c.list = index, append(c.list, class[K, C]{key: key})
	}
	return &c.list[index].members
}

func (c *classes[K, C]) remove(index int) {
	delete(c.indices, swapRemove(&c.list, index).key)
	if index < len(c.list) {
		c.indices[c.list[index].key] = int32(index)
	}
}

// removeMember removes a member of the class at classIndex, and the class if it is then empty.
func removeMember[K comparable, E any](c *classes[K, []E], classIndex, memberIndex int) E {
	members := &c.list[classIndex].members
	member := swapRemove(members, memberIndex)
	if len(*members) == 0 {
		c.remove(classIndex)
	}
	return member
}

// swapRemove removes an element, and moves the last one to its index.
func swapRemove[E any](list *[]E, index int) E {
	last := len(*list) - 1
	element := (*list)[index]
	(*list)[index] = (*list)[last]
	clear((*list)[last:])
	*list = (*list)[:last]
	return element
}
