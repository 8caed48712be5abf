/* Sizes have 32 bits here and 64 on the user's machine. The hunks of cpython.patch call these to act as on 64 bits, or
   to report that they cannot. Include it after Python.h. */
#ifndef CHEF_SIZES_H
#define CHEF_SIZES_H

#include <stdbool.h>

#include "chef.h"

#define SIZE_LIMIT "a 32-bit C integer"

/* sizes.c */

/* Returns a borrowed reference to sys.maxsize, which is 2**63 - 1. As a size, that object converts to
   PY_SSIZE_T_MAX. */
PyObject *get_maxsize(void);
/* Precedes the OverflowError of a conversion, and returns false. It returns true if number is to be PY_SSIZE_T_MAX. */
bool note_size_overflow(PyObject *number);
/* Precedes the OverflowError of a conversion to a long or an unsigned type. C code often clears or replaces it. */
void note_overflow(PyObject *number, bool is_signed);
/* Reports whether a 64-bit machine may not have raised this new exception. */
bool is_size_error(PyObject *error);
/* Precedes the conversion of a size to an int. It is unmodeled if it may derive from a clipped size. */
void check_returned_size(Py_ssize_t size);

/* As PyNumber_AsSsize_t, but a size that only 64 bits hold becomes the nearest that 32 do. */
Py_ssize_t convert_clipped_size(PyObject *number, PyObject *error_type);
/* As PyLong_AsSsize_t, likewise. */
Py_ssize_t clip_size(PyObject *number);
/* Returns the 64-bit value of the size that was converted last, which gave clipped. */
int64_t get_unclipped_size(Py_ssize_t clipped);

/* The last conversion that overflowed, if 64 bits hold its value. */
extern struct overflow {
    bool fits;
    int64_t value;
} last_overflow;
int64_t recover_measured_size(Py_ssize_t size);

/* Returns a size as measure does, such as PyObject_Size, with 64 bits. */
static inline int64_t measure_unclipped(Py_ssize_t (*measure)(PyObject *), PyObject *object)
{
    last_overflow.fits = false;
    Py_ssize_t size = measure(object);
    return last_overflow.fits ? recover_measured_size(size) : size;
}

/* Returns the int of what measure_unclipped has just returned. */
static inline PyObject *create_length(int64_t length)
{
    return last_overflow.fits ? PyLong_FromLongLong(length) : PyLong_FromLong(length);
}

/* allocation.c: a request for over CHEF_MAX_ALLOCATION bytes on 64 bits ends the run as a finding. If the test allows
   MemoryError, these raise that instead and return -1. */

extern bool is_memory_error_allowed;

int raise_oversized_array(int64_t count, int64_t item_size);

/* Precedes a request for an array of count items. */
static inline int check_allocation(int64_t count, int64_t item_size)
{
    bool fits = item_size <= 0 || count <= (int64_t)CHEF_MAX_ALLOCATION / item_size;
    return fits ? 0 : raise_oversized_array(count, item_size);
}

/* Precedes a request for a string of length bytes, which has a header too. */
int check_string_allocation(int64_t length);
/* Likewise for a bytes, whose greatest lengths are an OverflowError. */
int check_bytes_allocation(int64_t length);
/* As clip_size, for the length of a string to allocate. It returns -1 with an exception on failure. */
Py_ssize_t convert_string_length(PyObject *length);
/* As convert_string_length, for the length of a bytes. */
Py_ssize_t convert_bytes_length(PyObject *length);
/* Likewise for the length of a tuple. */
Py_ssize_t convert_item_count(PyObject *count);
/* Converts the count by which sequence is about to be repeated. */
Py_ssize_t convert_repeat_count(PyObject *sequence, PyObject *count);
/* As PyObject_LengthHint, for an array of items that is about to be allocated. */
Py_ssize_t get_allocation_hint(PyObject *iterable, Py_ssize_t default_count, int item_size);
/* Precedes a left shift of an int that is not zero. */
int check_shift_allocation(PyObject *shift);
/* As clip_size, for the width that a * in a format takes. */
Py_ssize_t convert_format_width(PyObject *width);
/* Reports whether 64 bits hold the numeral in a format whose digit at index has overflowed. If so, the caller clips
   it. */
bool can_clip_numeral(int kind, const void *format, Py_ssize_t index, Py_ssize_t length);

/* Records the result of a call of the system's allocator, and returns it. */
void *note_allocation(void *block);
/* Precedes a MemoryError, which follows either a failed allocation or a size that 32 bits do not hold. */
void note_memory_error(void);
/* Precedes an OverflowError of C code. It checks one for a result that is too long. */
int check_overflow_message(const char *message);

/* measurements.c: the sizes of objects, which are unmodeled. */

/* Returns method, or a replacement that reports the call if it is a __sizeof__. */
PyMethodDef *wrap_sizeof(PyMethodDef *method);
PyObject *get_reference_count(PyObject *object);
/* The getter of an attribute such as __basicsize__, whose field has this offset in a type. */
PyObject *get_layout_field(PyObject *type, void *offset);

#endif
