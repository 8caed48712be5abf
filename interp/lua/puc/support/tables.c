/* Tables and symbolic keys. A symbolic key has no hash, so it is compared with each key in turn. A table that stores
   one becomes *flat*: its nodes are an unordered list from then on, and its array part keeps its size. Under
   CHEF_EXACT_ORDER a flat table is still searched in that way, but upstream's code inserts each key. */
#include "internals.h"

#ifdef PUC_54

static const TValue absent_value = {ABSTKEYCONSTANT};
#define ABSENT (&absent_value)
#define is_free(node) keyisnil(node)
#define is_dead_key(node, key) (keyisdead(node) && iscollectable(key) && gckey(node) == gcvalue(key))
#define key_type(node) novariant(keytt(node))
#define set_key(L, t, node, key) { setnodekey(L, node, key); store_barrier(L, t, key); }
#define clear_node(node) (setnilkey(node), setempty(gval(node)), gnext(node) = 0)
#define free_nodes(L, nodes, count) luaM_freearray(L, nodes, count)
#define raw_equal(a, b) luaV_rawequalobj(a, b)
/* An integer and the float of the same value are one key, but they are two values. */
#define is_plain_integer(value, integer) (ttisinteger(value) && (*(integer) = ivalue(value), 1))
#define float_of(value) fltvalue(value)

#else

#define ABSENT luaO_nilobject
#define is_free(node) ttisnil(gkey(node))
#define is_dead_key(node, key) \
  (ttype(gkey(node)) == LUA_TDEADKEY && iscollectable(key) && gcvalue(gkey(node)) == gcvalue(key))
#define key_type(node) ttype(gkey(node))
#define set_key(L, t, node, key) { setobj(L, key2tval(node), key); store_barrier(L, t, key); }
#define clear_node(node) (setnilvalue(gkey(node)), setnilvalue(gval(node)), gnext(node) = NULL)
#define free_nodes(L, nodes, count) luaM_freearray(L, nodes, count, Node)
#define raw_equal(a, b) luaO_rawequalObj(a, b)
#define is_plain_integer(value, integer) (ttisnumber(value) && puc_as_integer(nvalue(value), integer))
#define float_of(value) nvalue(value)

#endif

/* Reports whether a key is a number with an integer's value. */
int puc_is_index(const TValue *key, int64_t *index) {
  if (!ttisnumber(key)) return 0;
#ifdef PUC_54
  if (is_plain_integer(key, index)) return 1;
#endif
  *index = puc_to_signed(float_of(key));
  return (double)*index == float_of(key);
}

/* Returns 0 unless the key is in the array part. */
static unsigned get_array_index(Table *t, const TValue *key) {
  int64_t index;
  if (!array_size(t) || !puc_is_index(key, &index) || (uint64_t)index - 1 >= array_size(t)) return 0;
  return chef_concretize(index);
}

static inline const TValue *get_array_slot(Table *t, const TValue *key) {
  unsigned index = get_array_index(t, key);
  return index ? array_element(t, index - 1) : NULL;
}

/* Returns the condition that a node holds the key. */
static inline int has_key(Node *node, const TValue *key) {
  TValue stored;
  if (key_type(node) != ttype(key)) return 0;
  get_key(&stored, node);
  return ttisstring(key) ? puc_equal_strings(string_of(&stored), string_of(key)) : raw_equal(&stored, key);
}

/* The keys of a table differ, so finding this very key spares comparing it with the others. */
static Node *find_identical_key(Table *t, const TValue *key) {
  TValue stored;
  if (!t->flat) return NULL;
  each_node(node, t) {
    if (key_type(node) != ttype(key)) continue;
    get_key(&stored, node);
    if (ttisstring(key) ? string_of(&stored) == string_of(key) : is_certain(raw_equal(&stored, key))) return node;
  }
  return NULL;
}

static const TValue *find_slot(Table *t, const TValue *key) {
  if (ttisnil(key)) return ABSENT;
  Node *same = find_identical_key(t, key);
  if (same) return gval(same);
  const TValue *slot = get_array_slot(t, key);
  if (slot) return slot;
  each_node(node, t) {
    if (has_key(node, key)) return gval(node);
  }
  return ABSENT;
}

/* Returns the key's own slot, which may be written. Lua 5.5 asks only for a key outside the array part. */
const TValue *puc_find(Table *t, const TValue *key) {
  const TValue *slot = find_slot(t, key);
#if defined PUC_54 && !defined PUC_55
  /* As in luaH_getint. The operator # starts its search for a border at alimit. */
  if (slot >= t->array + t->alimit && slot < t->array + array_size(t)) t->alimit = slot - t->array + 1;
#endif
  return slot;
}

const TValue *puc_find_integer(Table *t, int64_t key) {
  TValue value;
  set_integer(&value, key);
  return puc_find(t, &value);
}

const TValue *puc_find_string(Table *t, TString *key) {
  TValue value;
  setsvalue((lua_State *)NULL, &value, key);
  return puc_find(t, &value);
}

/* Reports, with no fork, whether one value can stand for the other. */
static int is_same_value(const TValue *a, const TValue *b) {
  if (ttype(a) != ttype(b)) return 0;
  if (ttisstring(a)) return string_of(a) == string_of(b);
  if (!ttisnumber(a)) return is_certain(raw_equal(a, b));
#ifdef PUC_54
  return rawtt(a) == rawtt(b) && is_certain(val_(a).i == val_(b).i);
#else
  return is_certain(puc_bits(nvalue(a)) == puc_bits(nvalue(b)));
#endif
}

/* Branches once for each run of keys with the same value, so a set costs one branch. */
static const TValue *read_by_scan(Table *t, const TValue *key) {
  Node *same = find_identical_key(t, key);
  const TValue *value = same ? gval(same) : get_array_slot(t, key);
  if (value) return value;
  int found = 0;
  each_node(node, t) {
    int matches = has_value(gval(node)) ? has_key(node, key) : 0;
    if (is_certain(!matches)) continue;
    if (value && !is_same_value(value, gval(node))) {
      if (found) return value;
      found = 0;
    }
    value = gval(node);
    found = opaque(found | matches);
  }
  return found ? value : ABSENT;
}

/* A key of one byte, or an integer that fits in one, needs no scan: the entries are sorted into groups, and the path
   forks on the key's group alone. Integers of up to 32 bits form one group, and so do short strings of each length; the value
   that is read from such a group is symbolic. */
enum { BYTE_KEYS = 256, WIDE_KEY = BYTE_KEYS, MAX_MERGED_LENGTH = 8, MAX_SHARED_GROUPS = 16 };
enum { ABSENT_GROUP, SCAN_GROUP, INTEGER_GROUP, STRING_GROUP, FIRST_SINGLE_GROUP = STRING_GROUP + MAX_MERGED_LENGTH };

static struct {
  uint16_t group_of[BYTE_KEYS + 1];
  const TValue *single[BYTE_KEYS];
  int singles;
  /* Less INT16_MIN: the VM bounds a table by its unsigned entries. */
  uint64_t integer[BYTE_KEYS + 1];
  char character[MAX_MERGED_LENGTH][BYTE_KEYS + 1];
  int longest;
} entries;

static int group_entry(int key, const TValue *value) {
  int64_t integer;
  if (!puc_is_symbolic_key(value)) {
    if (is_plain_integer(value, &integer) && integer >= INT16_MIN && integer <= UINT32_MAX) {
      entries.integer[key] = integer - INT16_MIN;
      return INTEGER_GROUP;
    }
    int length = ttisstring(value) ? string_length(string_of(value)) : 0;
    if (length > 0 && length <= MAX_MERGED_LENGTH) {
      for (int i = 0; i < length; i++) entries.character[i][key] = getstr(string_of(value))[i];
      if (length > entries.longest) entries.longest = length;
      return STRING_GROUP + length - 1;
    }
  }
  for (int i = 0; i < entries.singles && i < MAX_SHARED_GROUPS; i++) {
    if (is_same_value(entries.single[i], value)) return FIRST_SINGLE_GROUP + i;
  }
  entries.single[entries.singles] = value;
  return FIRST_SINGLE_GROUP + entries.singles++;
}

static void add_entry(uint64_t key, const TValue *value) {
  if (!has_value(value)) return;
  if (key < BYTE_KEYS) entries.group_of[key] = group_entry(key, value);
  else entries.group_of[WIDE_KEY] = SCAN_GROUP;
}

static void group_entries(Table *t, int by_string) {
  /* What is left over from another table would make equal reads differ as expressions. */
  memset(entries.group_of, 0, sizeof entries.group_of);
  memset(entries.integer, 0, sizeof entries.integer);
  memset(entries.character, 0, entries.longest * sizeof *entries.character);
  entries.singles = entries.longest = 0;
  unsigned size = by_string ? 0 : array_size(t);
  for (unsigned i = 0; i < size && i < BYTE_KEYS - 1; i++) add_entry(i + 1, array_element(t, i));
  if (size >= BYTE_KEYS) entries.group_of[WIDE_KEY] = SCAN_GROUP;
  each_node(node, t) {
    TValue key;
    int64_t index;
    if (key_type(node) != (by_string ? LUA_TSTRING : LUA_TNUMBER)) continue;
    get_key(&key, node);
    if (!by_string) {
      if (puc_is_index(&key, &index)) add_entry(index, gval(node));
    } else if (string_length(string_of(&key)) == 1) {
      add_entry((unsigned char)*getstr(string_of(&key)), gval(node));
    }
  }
}

static const TValue *read_by_group(lua_State *L, Table *t, const TValue *key, unsigned byte) {
  static TValue merged;
  group_entries(t, ttisstring(key));
  int group = chef_concretize(entries.group_of[byte]);
  if (group == ABSENT_GROUP) return ABSENT;
  if (group == SCAN_GROUP) return read_by_scan(t, key);
  if (group >= FIRST_SINGLE_GROUP) return entries.single[group - FIRST_SINGLE_GROUP];
  if (group == INTEGER_GROUP) {
    set_integer(&merged, (int64_t)entries.integer[byte] + INT16_MIN);
    return &merged;
  }
  char text[MAX_MERGED_LENGTH];
  for (int i = 0; i <= group - STRING_GROUP; i++) text[i] = entries.character[i][byte];
  setsvalue(L, &merged, luaS_newlstr(L, text, group - STRING_GROUP + 1));
  return &merged;
}

/* Returns the value at a symbolic key, to be copied at once. Keys with like values share a path. */
const TValue *puc_read(lua_State *L, Table *t, const TValue *key) {
  int64_t index;
#if defined PUC_54 && !defined PUC_55
  if (ttisnumber(key) && t->alimit < array_size(t)) {
    if (puc_exact_order) return puc_find(t, key);
    t->order |= CHEF_SYMBOLIC_ORDER | PUC_VARIABLE_SIZES;
  }
#endif
  if (t->flat) return read_by_scan(t, key);
  if (puc_is_index(key, &index)) return read_by_group(L, t, key, (uint64_t)index < BYTE_KEYS ? index : WIDE_KEY);
  if (ttisstring(key) && !chef_is_symbolic_value(string_length(string_of(key)))) {
    const char *bytes = getstr(string_of(key));
    size_t length = chef_concretize(string_length(string_of(key)));
    /* The path may have left the key one value since it was made. */
    if (!chef_is_symbolic(bytes, length)) return luaH_getstr(t, luaS_newlstr(L, bytes, length));
    if (length == 1) return read_by_group(L, t, key, (unsigned char)*bytes);
  }
  return read_by_scan(t, key);
}

/* Returns the count of nodes that a full flat table grows to: at least twice that of its entries. */
unsigned puc_get_grown_size(Table *t) {
  unsigned used = 0, size = 4;
  each_node(node, t) used += has_value(gval(node));
  while (size < 2 * used) size *= 2;
  return size;
}

/* Returns the node for a new key of a flat table, or NULL if that is full. */
static Node *find_free_node(Table *t, const TValue *key) {
  /* The hash seed decides at which end of the list such a key goes. */
  int takes_last = puc_get_key_order(key) && puc_seed & 1;
  Node *free_node = NULL;
  each_node(node, t) {
    if (is_free(node)) free_node = node;
    if (free_node && !takes_last) break;
  }
  return free_node;
}

static void note_flat_key(Table *t, const TValue *key, int has_nodes) {
  t->order |= CHEF_SYMBOLIC_ORDER | PUC_VARIABLE_SIZES | (has_nodes ? puc_get_key_order(key) : 0);
}

#ifdef PUC_55

/* This is insertkey for a flat table. */
int puc_insert_key(Table *t, const TValue *key, const TValue *value) {
  Node *node = isdummy(t) ? NULL : find_free_node(t, key);
  note_flat_key(t, key, node && (has_value(gval(t->node)) || has_value(gval(gnode(t, sizenode(t) - 1)))));
  if (!node) return 0;
  setnodekey(node, key);
  setobj((lua_State *)NULL, gval(node), value);
  return 1;
}

lu_byte puc_read_into(lua_State *L, Table *t, const TValue *key, TValue *result) {
  const TValue *value = puc_read(L, t, key);
  if (has_value(value)) setobj(L, result, value);
  return ttypetag(value);
}

/* group_entries keeps the copies of the first elements. */
const TValue *puc_copy_element(Table *t, unsigned offset) {
  static TValue copies[BYTE_KEYS];
  TValue *copy = &copies[offset % BYTE_KEYS];
  arr2obj(t, offset, copy);
  return copy;
}

const TValue *puc_copy_value(Table *t, const TValue *key) {
  static TValue copy;
  return tagisempty((luaH_get)(t, key, &copy)) ? ABSENT : &copy;
}

const TValue *puc_copy_indexed(Table *t, int64_t index) {
  TValue key;
  set_integer(&key, index);
  return puc_copy_value(t, &key);
}

const TValue *puc_copy_field(Table *t, TString *name) {
  TValue key;
  setsvalue((lua_State *)NULL, &key, name);
  return puc_copy_value(t, &key);
}

#else

/* Moves the entries that have a value to a larger list. */
static void grow_nodes(lua_State *L, Table *t, int has_nodes) {
  unsigned size = puc_get_grown_size(t);
  Node *nodes = luaM_newvector(L, size, Node), *next = nodes;
  each_node(node, t) {
    if (has_value(gval(node))) *next++ = *node;
  }
  for (; next < nodes + size; next++) clear_node(next);
  if (has_nodes) free_nodes(L, t->node, sizenode(t));
  t->node = t->lastfree = nodes;
  t->lsizenode = __builtin_ctz(size);
}

/* Returns the empty slot of a key that the table does not have. */
TValue *puc_add_key(lua_State *L, Table *t, const TValue *key, int has_nodes) {
  note_flat_key(t, key, has_nodes);
  Node *node = has_nodes ? find_free_node(t, key) : NULL;
  if (!node) {
    grow_nodes(L, t, has_nodes);
    node = find_free_node(t, key);
  }
  set_key(L, t, node, key);
  return gval(node);
}

#endif

/* Returns the index of a key in a traversal, from 1. The collector may have marked a removed key as dead. */
unsigned puc_get_traversal_index(lua_State *L, Table *t, const TValue *key) {
  unsigned index = find_identical_key(t, key) ? 0 : get_array_index(t, key);
  if (index) return index;
  const TValue *slot = find_slot(t, key);
  each_node(node, t) {
    if (slot == ABSENT ? is_dead_key(node, key) : slot == gval(node)) return array_size(t) + (node - t->node) + 1;
  }
  luaG_runerror(L, "invalid key to 'next'");
  return 0;
}
