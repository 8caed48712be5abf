/* Requests for memory, measured as 64-bit CPython would make them. Each check branches before the size is concretized,
   so that one query finds an oversized request. */
#include "Python.h"

#include "chef_python.h"
#include "sizes.h"
#include "unmodeled.h"

enum { POINTER_BYTES = 8, DIGIT_BYTES = 4, BYTES_HEADER = 33, INT_HEADER = 24 };

bool is_memory_error_allowed;

/* Whether the system's allocator refused the last request. */
static bool has_failed;
/* Set while MemoryError is raised for an oversized request. */
static bool is_raising;
/* The last width of a format that was clipped. The rest of the format may yet be invalid. */
static uint64_t clipped_width;

static void report_oversized(uint64_t size)
{
    static const char name[] = "a request for more than 2 GiB";
    if (!is_memory_error_allowed)
        chef_oversized_allocation(size);
    if (should_simulate(name))
        report_limit(name);
}

static int raise_oversized(uint64_t size)
{
    report_oversized(size);
    is_raising = true;
    PyErr_NoMemory();
    is_raising = false;
    return -1;
}

int raise_oversized_array(int64_t count, int64_t item_size)
{
    return raise_oversized(chef_opaque(count > INT64_MAX / item_size) ? INT64_MAX : count * item_size);
}

int check_string_allocation(int64_t length)
{
    return length < (int64_t)CHEF_MAX_ALLOCATION ? 0 : raise_oversized((uint64_t)length + 1);
}

Py_ssize_t convert_string_length(PyObject *length)
{
    Py_ssize_t clipped = clip_size(length);
    return check_string_allocation(get_unclipped_size(clipped)) < 0 ? -1 : clipped;
}

/* Raises an OverflowError that check_overflow_message does not take for a 32-bit one. */
static int raise_overflow(const char *message)
{
    PyErr_Format(PyExc_OverflowError, "%s", message);
    return -1;
}

int check_bytes_allocation(int64_t length)
{
    if (length > INT64_MAX - BYTES_HEADER)
        return raise_overflow("byte string is too large");
    return check_string_allocation(length);
}

Py_ssize_t convert_bytes_length(PyObject *length)
{
    Py_ssize_t clipped = clip_size(length);
    return check_bytes_allocation(get_unclipped_size(clipped)) < 0 ? -1 : clipped;
}

Py_ssize_t convert_item_count(PyObject *count)
{
    Py_ssize_t clipped = clip_size(count);
    return check_allocation(get_unclipped_size(clipped), POINTER_BYTES) < 0 ? -1 : clipped;
}

static bool has_type_name(PyObject *object, const char *name)
{
    PyTypeObject *type = Py_TYPE(object);
    while (type && strcmp(type->tp_name, name))
        type = type->tp_base;
    return type;
}

/* Returns the bytes that one more copy of an array or a deque takes, or -1 with an exception. */
static int64_t measure_other_sequence(PyObject *sequence)
{
    if (has_type_name(sequence, "collections.deque")) {
        PyObject *max_length = PyObject_GetAttrString(sequence, "maxlen");
        Py_XDECREF(max_length);
        return !max_length ? -1 : max_length == Py_None ? (int64_t)Py_SIZE(sequence) * POINTER_BYTES : 0;
    }
    Py_buffer view;
    if (!has_type_name(sequence, "array.array"))
        return 0;
    if (PyObject_GetBuffer(sequence, &view, PyBUF_SIMPLE) < 0)
        return -1;
    PyBuffer_Release(&view);
    return view.len;
}

static int check_repetition(PyObject *sequence, int64_t count)
{
    if (PyList_Check(sequence) || PyTuple_Check(sequence))
        return check_allocation(count, (int64_t)Py_SIZE(sequence) * POINTER_BYTES);
    if (PyByteArray_Check(sequence))
        return check_allocation(count, Py_SIZE(sequence));
    bool is_text = PyUnicode_Check(sequence);
    if (!is_text && !PyBytes_Check(sequence)) {
        int64_t size = measure_other_sequence(sequence);
        return size < 0 ? -1 : check_allocation(count, size);
    }
    int64_t length = CHEF_CONCRETE(is_text ? PyUnicode_GET_LENGTH(sequence) : Py_SIZE(sequence));
    if (length && count > INT64_MAX / length)
        return raise_overflow(is_text ? "repeated string is too long" : "repeated bytes are too long");
    return check_allocation(count, is_text ? length * PyUnicode_KIND(sequence) : length);
}

Py_ssize_t convert_repeat_count(PyObject *sequence, PyObject *count)
{
    /* A small count skips the checks, and so the forks on a symbolic length. CPython's own checks remain. */
    enum { MIN_CHECKED_COUNT = 1 << 12 };
    Py_ssize_t clipped = convert_clipped_size(count, PyExc_OverflowError);
    if (!CHEF_SYMBOLIC(clipped) ? clipped < MIN_CHECKED_COUNT : chef_upper_bound((size_t)clipped) < MIN_CHECKED_COUNT)
        return clipped;
    return check_repetition(sequence, get_unclipped_size(clipped)) < 0 ? -1 : clipped;
}

static Py_ssize_t hint_default;

static Py_ssize_t get_length_hint(PyObject *iterable)
{
    return PyObject_LengthHint(iterable, hint_default);
}

Py_ssize_t get_allocation_hint(PyObject *iterable, Py_ssize_t default_count, int item_size)
{
    hint_default = default_count;
    int64_t count = measure_unclipped(get_length_hint, iterable);
    return check_allocation(count, item_size) < 0 ? -1 : Py_MIN(count, PY_SSIZE_T_MAX);
}

int check_shift_allocation(PyObject *shift)
{
    const int64_t max_digits = (INT64_MAX - INT_HEADER) / DIGIT_BYTES;
    const int64_t max_bits = CHEF_MAX_ALLOCATION / DIGIT_BYTES * PyLong_SHIFT;
    if (PyUnstable_Long_IsCompact((PyLongObject *)shift))
        return 0;
    int is_too_large;
    int64_t bits = PyLong_AsLongLongAndOverflow(shift, &is_too_large);
    if (!is_too_large)
        return bits <= max_bits ? 0 : raise_oversized((bits / PyLong_SHIFT + 1) * DIGIT_BYTES);
    double digits = _PyLong_NumBits(shift) > 70 ? max_digits : PyLong_AsDouble(shift) / PyLong_SHIFT;
    return digits < max_digits ? check_allocation(digits, DIGIT_BYTES) : raise_overflow("too many digits in integer");
}

Py_ssize_t convert_format_width(PyObject *width)
{
    Py_ssize_t clipped = clip_size(width);
    if (last_overflow.fits)
        clipped_width = last_overflow.value < 0 ? -(uint64_t)last_overflow.value : (uint64_t)last_overflow.value;
    return Py_MAX(clipped, -PY_SSIZE_T_MAX);
}

bool can_clip_numeral(int kind, const void *format, Py_ssize_t index, Py_ssize_t length)
{
    while (index > 0 && Py_UNICODE_ISDECIMAL(PyUnicode_READ(kind, format, index - 1)))
        index--;
    int64_t value = 0;
    for (; index < length && Py_UNICODE_ISDECIMAL(PyUnicode_READ(kind, format, index)); index++) {
        int digit = Py_UNICODE_TODECIMAL(PyUnicode_READ(kind, format, index));
        if (value > (INT64_MAX - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    clipped_width = value;
    return true;
}

/* Returns the size of a request that 32 bits do not hold, or a lower bound. */
static uint64_t take_overflowed_size(void)
{
    uint64_t size = Py_MAX(clipped_width, CHEF_MAX_ALLOCATION + 1);
    clipped_width = 0;
    return size;
}

void *note_allocation(void *block)
{
    has_failed = !block;
    return block;
}

void note_memory_error(void)
{
    if (has_failed)
        report_limit("memory");
    else if (!is_raising)
        report_oversized(take_overflowed_size());
}

int check_overflow_message(const char *message)
{
    static const char *const phrases[] = {
        "string is too long", "bytes are too long", "bytes is too long", "result is too long", "result too long",
        "string is too large", "too large to concat", "new buffer size too large", "too many digits in integer", NULL,
    };
    for (const char *const *phrase = phrases; *phrase; phrase++)
        if (strstr(message, *phrase))
            return raise_oversized(take_overflowed_size());
    return 0;
}
