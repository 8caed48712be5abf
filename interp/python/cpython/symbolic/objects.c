/* Names for instructions, and objects that stand in for CPython's cached ones. */
#include "Python.h"

#include "chef_python.h"
#include "pycore_long.h"
#include "pycore_object.h"

int chef_optimize, chef_logging;

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

/* Returns what turns the address of an instruction into its HLPC, or 0 for chef's own code. The line table has the
 * columns, which distinguish two lambdas on one line. */
uint64_t chef_code_base(PyCodeObject *code)
{
    static const char own[] = "/chef/lib/chef/";
    const char *file = PyUnicode_DATA(code->co_filename);
    size_t size = PyUnicode_GET_LENGTH(code->co_filename) * PyUnicode_KIND(code->co_filename);
    if (size >= strlen(own) && memcmp(file, own, strlen(own)) == 0)
        return 0;
    uint64_t hash = mix(mix(code->co_firstlineno, &code->co_firstlineno, sizeof(int)), file, size);
    hash = mix(hash, PyBytes_AS_STRING(code->co_linetable), PyBytes_GET_SIZE(code->co_linetable));
    return ((hash * 0x9e3779b97f4a7c15) >> 9 | (uint64_t)1 << 54) - (uintptr_t)_PyCode_CODE(code);
}

/* Sets an int to one digit, with no fork on whether that is zero. */
PyLongObject *chef_set_natural(PyLongObject *number, uint32_t value)
{
    number->long_value.lv_tag = chef_opaque(value == 0) ? TAG_FROM_SIGN_AND_SIZE(0, 0) : TAG_FROM_SIGN_AND_SIZE(1, 1);
    number->long_value.ob_digit[0] = value;
    return number;
}

/* Makes an int of one digit. It forks on the sign, which keeps the value a plain expression. */
PyObject *chef_new_int(int32_t value)
{
    PyLongObject *number = _PyLong_New(1);
    if (!number)
        return NULL;
    if (!chef_concretize(value < 0))
        return (PyObject *)chef_set_natural(number, value);
    _PyLong_SetSignAndDigitCount(number, -1, 1);
    number->long_value.ob_digit[0] = -value;
    return (PyObject *)number;
}

static int is_small(Py_ssize_t value)
{
    return chef_opaque((size_t)value + _PY_NSMALLNEGINTS < _PY_NSMALLNEGINTS + _PY_NSMALLPOSINTS);
}

static int is_cached_character(PyObject *text)
{
    PyASCIIObject *header = (PyASCIIObject *)text;
    bool is_cached = header->state.chef_is_cached || header->state.statically_allocated;
    return is_cached && PyUnicode_KIND(text) == 1 && PyUnicode_GET_LENGTH(text) == 1;
}

static int is_cached_byte(PyObject *object)
{
    return PyBytes_CheckExact(object) && Py_SIZE(object) == 1 && !CHEF_IS_UNCACHED_BYTE(object);
}

static int is_shared_text(PyObject *text)
{
    return PyUnicode_CHECK_INTERNED(text) || is_cached_character(text);
}

/* Reports whether two distinct objects would be one on stock CPython, where a cache holds their value. */
int chef_is(PyObject *a, PyObject *b)
{
    if (Py_TYPE(a) != Py_TYPE(b))
        return 0;
    if (PyLong_CheckExact(a) && _PyLong_BothAreCompact((PyLongObject *)a, (PyLongObject *)b)) {
        Py_ssize_t x = _PyLong_CompactValue((PyLongObject *)a), y = _PyLong_CompactValue((PyLongObject *)b);
        return chef_opaque(x == y) & is_small(x);
    }
    if (PyUnicode_CheckExact(a))
        return is_shared_text(a) && is_shared_text(b) && _PyUnicode_EQ(a, b);
    return is_cached_byte(a) && is_cached_byte(b) && *PyBytes_AS_STRING(a) == *PyBytes_AS_STRING(b);
}

/* Returns the address that an object has on stock CPython, where a cache may hold its value. It may be symbolic. */
void *chef_identity(PyObject *object)
{
    if (PyLong_CheckExact(object) && _PyLong_IsCompact((PyLongObject *)object)) {
        Py_ssize_t value = _PyLong_CompactValue((PyLongObject *)object);
        return is_small(value) ? (void *)&_PyLong_SMALL_INTS[value + _PY_NSMALLNEGINTS] : object;
    }
    if (PyUnicode_CheckExact(object) && is_cached_character(object))
        return _Py_LATIN1_CHR(*PyUnicode_1BYTE_DATA(object));
    if (is_cached_byte(object))
        return &_Py_SINGLETON(bytes_characters)[(uint8_t)*PyBytes_AS_STRING(object)];
    return object;
}
