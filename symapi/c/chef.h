/* The calls that a WebAssembly guest makes to Chef. docs/engines.md is the contract. */
#ifndef CHEF_H
#define CHEF_H

#include <stddef.h>
#include <stdint.h>

#define CHEF_IMPORT(name) __attribute__((import_module("chef"), import_name(#name)))
#define CHEF_EXPORT(name) __attribute__((export_name(#name)))

/* Bits of chef_run's flags. */
enum { CHEF_OPTIMIZE = 1, CHEF_EXACT_ORDER = 2, CHEF_LOG_KEYS = 4 };

/* Bits of chef_observe_order's argument. */
enum { CHEF_SYMBOLIC_ORDER = 1, CHEF_SEEDED_ORDER = 2, CHEF_ADDRESS_ORDER = 4, CHEF_LISTING_ORDER = 8,
       CHEF_STACK_DEPTH = 16 };

/* The name of the unmodeled operation that draws random numbers. */
#define CHEF_RANDOM_NUMBER "a random number with no seed"

/* The largest request for memory that is not a finding, in bytes. */
#define CHEF_MAX_ALLOCATION ((uint64_t)2 << 30)

enum chef_outcome { CHEF_PASSED, CHEF_REJECTED, CHEF_FAILED, CHEF_UNSUPPORTED };

enum { CHEF_TRACE_BYTES = 1 << 16 };

/* An inclusive range of element values. */
typedef struct { uint32_t low, high; } chef_range;

CHEF_IMPORT(log_hlpc) void chef_log_hlpc(uint64_t pc, uint32_t opcode);

/* Logs the class of a key that a look-up has found. It may be called only under CHEF_LOG_KEYS. */
static inline void chef_log_key(uint32_t key_class) { chef_log_hlpc(((uint64_t)0xffff << 40) + key_class, 0); }

CHEF_IMPORT(make_symbolic) int64_t chef_make_symbolic(int64_t low, int64_t high);
CHEF_IMPORT(make_symbolic_sequence)
size_t chef_make_symbolic_sequence(void *buffer, size_t element_size, size_t min_length, size_t max_length,
                                   const chef_range *alphabet, size_t ranges);
/* Returns the number of elements that the buffer of the next draw needs, if that is a sequence with these bounds. */
CHEF_IMPORT(sequence_capacity) size_t chef_sequence_capacity(size_t min_length, size_t max_length);
CHEF_IMPORT(start_span) void chef_start_span(uint32_t label, int is_list);
CHEF_IMPORT(end_span) void chef_end_span(void);

CHEF_IMPORT(is_symbolic) int chef_is_symbolic(const void *memory, size_t size);
CHEF_IMPORT(is_symbolic_value) int chef_is_symbolic_value(uint64_t value);
CHEF_IMPORT(concretize) uint64_t chef_concretize(uint64_t value);
CHEF_IMPORT(upper_bound) uint64_t chef_upper_bound(uint64_t value);
CHEF_IMPORT(assume) void chef_assume(int condition);
CHEF_IMPORT(prefer) int chef_prefer(int condition);

CHEF_IMPORT(compared) int chef_compared(const void *text, size_t size, const void *constant, size_t constant_size);

CHEF_IMPORT(limit) void chef_limit(const char *name, size_t size);
CHEF_IMPORT(unmodeled) int chef_unmodeled(const char *name, size_t size);
CHEF_IMPORT(unset_variable) int chef_unset_variable(const char *name, size_t size);
CHEF_IMPORT(observe_order) void chef_observe_order(uint32_t kinds);
CHEF_IMPORT(hash_seed) uint32_t chef_hash_seed(void);
CHEF_IMPORT(oversized_allocation) _Noreturn void chef_oversized_allocation(uint64_t size);
CHEF_IMPORT(outcome) void chef_outcome(enum chef_outcome outcome, uint64_t key);

/* The seconds since the epoch, inclusive, during which a time zone has one offset from UTC. */
typedef struct { int64_t first, last; int32_t offset, is_daylight; char name[16]; } chef_zone_period;
typedef struct { uint32_t user, group; } chef_owner;
typedef struct { uint32_t permissions; chef_owner owner; } chef_attributes;

/* Each returns an error number of WASI. */
CHEF_IMPORT(find_zone_period)
int chef_find_zone_period(const char *zone, size_t size, int64_t seconds, chef_zone_period *result);
CHEF_IMPORT(user_ids) int chef_user_ids(chef_owner *result);
CHEF_IMPORT(file_attributes) int chef_file_attributes(chef_attributes *result);
CHEF_IMPORT(duplicate_descriptor) int chef_duplicate_descriptor(int descriptor, int target, int *result);

CHEF_IMPORT(request) size_t chef_read_request(void *buffer, size_t capacity);
CHEF_IMPORT(reply) void chef_reply(const void *json, size_t size);

CHEF_IMPORT(try) int chef_try(void (*body)(void *), void *argument);
CHEF_IMPORT(throw) _Noreturn void chef_throw(void);

#endif
