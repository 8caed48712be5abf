/* Tests a symbolic byte against a set of a regular expression by one load, where sre branches on each of its items. */
#include "Python.h"

#include "chef_python.h"

enum { SLOTS = 256 };

/* The members are kept apart, so that forgetting them all touches little memory. */
static struct {
    const uint32_t *set;
    uint32_t known;
} slots[SLOTS];
static uint8_t members[SLOTS][256];

int chef_in_charset(chef_charset contains, const uint32_t *set, uint32_t character)
{
    size_t slot = (uintptr_t)set * 0x9e3779b1u >> 24;
    if (slots[slot].set != set)
        slots[slot].set = set, slots[slot].known = 0;
    for (uint32_t max_character = chef_upper_bound(character); slots[slot].known <= max_character; slots[slot].known++)
        members[slot][slots[slot].known] = contains(set, slots[slot].known) != 0;
    return members[slot][character];
}

void chef_forget_charsets(void)
{
    memset(slots, 0, sizeof slots);
}
