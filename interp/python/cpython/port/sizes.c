/* Conversions between ints and 32-bit sizes. */
#include "Python.h"
#include "pycore_long.h"

#include "sizes.h"
#include "unmodeled.h"

struct overflow last_overflow;

/* Set once sys.maxsize has been converted to PY_SSIZE_T_MAX. */
static bool has_clipped_maxsize;

PyObject *get_maxsize(void)
{
    static PyObject *maxsize;
    return maxsize ? maxsize : (maxsize = PyLong_FromLongLong(INT64_MAX));
}

void note_overflow(PyObject *number, bool is_signed)
{
    int is_too_large = 0;
    if (PyLong_Check(number) && is_signed)
        last_overflow.value = PyLong_AsLongLongAndOverflow(number, &is_too_large);
    else if (PyLong_Check(number))
        is_too_large = _PyLong_NumBits(number) > 64;
    last_overflow.fits = !is_too_large;
}

bool note_size_overflow(PyObject *number)
{
    note_overflow(number, true);
    has_clipped_maxsize |= number == get_maxsize();
    return number == get_maxsize();
}

void check_returned_size(Py_ssize_t size)
{
    enum { MAX_OFFSET = 1 << 16 };
    if (has_clipped_maxsize && size > PY_SSIZE_T_MAX - MAX_OFFSET && should_simulate(SIZE_LIMIT))
        report_limit(SIZE_LIMIT);
}

Py_ssize_t convert_clipped_size(PyObject *number, PyObject *error_type)
{
    last_overflow.fits = false;
    Py_ssize_t size = PyNumber_AsSsize_t(number, error_type);
    if (!last_overflow.fits || !PyErr_ExceptionMatches(error_type))
        return size;
    PyErr_Clear();
    return last_overflow.value < 0 ? PY_SSIZE_T_MIN : PY_SSIZE_T_MAX;
}

Py_ssize_t clip_size(PyObject *number)
{
    last_overflow.fits = false;
    Py_ssize_t size = PyLong_AsSsize_t(number);
    return last_overflow.fits ? (PyErr_Clear(), last_overflow.value < 0 ? PY_SSIZE_T_MIN : PY_SSIZE_T_MAX) : size;
}

int64_t get_unclipped_size(Py_ssize_t clipped)
{
    bool is_clipped = last_overflow.fits && (clipped == PY_SSIZE_T_MAX || clipped == PY_SSIZE_T_MIN);
    return is_clipped ? last_overflow.value : clipped;
}

int64_t recover_measured_size(Py_ssize_t size)
{
    if (size >= 0 || last_overflow.value < 0 || !PyErr_ExceptionMatches(PyExc_OverflowError))
        return get_unclipped_size(size);
    PyErr_Clear();
    return last_overflow.value;
}

static bool contains_any(const char *message, const char *const *phrases)
{
    while (*phrases && !strstr(message, *phrases))
        phrases++;
    return *phrases;
}

bool is_size_error(PyObject *error)
{
    /* Phrases in CPython's messages. Those of a conversion follow note_overflow. */
    static const char *const conversions[] = {
        "to C long", "to C unsigned long", "to C ssize_t", "to C size_t", "an index-sized integer", NULL,
    };
    static const char *const counts[] = {
        "int too large to format", "exceeds system's maximum", "repetition number is too large",
        "should not exceed 2147483647", "new position too large", "repeat argument too large", NULL,
    };
    bool fits = last_overflow.fits;
    last_overflow.fits = false;
    PyTypeObject *type = Py_TYPE(error);
    if (type == (PyTypeObject *)PyExc_OverflowError) {
        const char *message = get_error_message(error);
        return contains_any(message, counts) || (fits && contains_any(message, conversions));
    }
    if (type == (PyTypeObject *)PyExc_ValueError)
        return fits && strstr(get_error_message(error), "islice()");
    return !strcmp(type->tp_name, "error") && !strcmp(get_error_message(error), "total struct size too long");
}
