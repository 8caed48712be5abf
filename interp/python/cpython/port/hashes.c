#include "Python.h"
#include "opcode_ids.h"
#include "pycore_long.h"
#include "pycore_setobject.h"
#include "pycore_weakref.h"

#include "chef_python.h"
#include "frames.h"
#include "hashes.h"

/* The numbers of addresses are the 2**33 from this one. */
#define FIRST_ADDRESS 0x7f0000000000

/* A bit of tp_chef_hash_kinds: the type's __hash__ method has run, and the other bits are what it has used. */
enum { HAS_HASH_METHOD = 0x80 };

uint32_t hash_seed;
bool has_object_ids;

static unsigned address_hash_count;
/* How many __hash__ methods are running, and what the innermost has used so far. */
static unsigned method_depth, method_kinds;

uint64_t get_address_number(const void *address)
{
    uint32_t offset = (uintptr_t)address;
    if (hash_seed) {
        /* Each step is a bijection on the bits above the alignment. */
        uint32_t index = ((offset >> 3) + hash_seed * 0x9e3779b1u) * 0x85ebca6bu << 3;
        offset = index ^ (index >> 17 << 3) | (offset & 7);
    }
    return FIRST_ADDRESS + 2 * (uint64_t)offset;
}

Py_hash_t hash_address(const void *address)
{
    address_hash_count++;
    uint64_t number = get_address_number(address);
    return number >> 4 | number << 60;
}

PyObject *get_object_id(void *address)
{
    has_object_ids = has_object_ids || get_current_origin() == ORIGIN_USER;
    return PyLong_FromLongLong(get_address_number(address));
}

static bool is_object_id(PyObject *object)
{
    _PyLongValue *value = &((PyLongObject *)object)->long_value;
    if (!has_object_ids || CHEF_SYMBOLIC(value->lv_tag) || value->lv_tag != TAG_FROM_SIGN_AND_SIZE(1, 2))
        return false;
    return !CHEF_SYMBOLIC(value->ob_digit[1]) && value->ob_digit[1] >> 3 == FIRST_ADDRESS >> (PyLong_SHIFT + 3);
}

/* What a __hash__ method computes is for a dict or a set, and shows only in the order of a set. */
static void note_use(unsigned kinds)
{
    if (method_depth)
        method_kinds |= kinds;
    else if (kinds && get_current_origin() == ORIGIN_USER)
        observe_order(kinds);
}

void note_int_operands(PyObject *left, PyObject *right)
{
    if (is_object_id(left) || is_object_id(right))
        note_use(CHEF_ADDRESS_ORDER);
}

static unsigned combine_kinds(PyObject *const *objects, Py_ssize_t count)
{
    unsigned kinds = 0;
    for (Py_ssize_t i = 0; i < count; i++)
        kinds |= get_hash_kinds(objects[i]);
    return kinds;
}

/* For a type in C that has no case of its own, the hash is computed again. */
static unsigned probe_hash_kinds(PyObject *object, hashfunc function)
{
    unsigned count_before = address_hash_count;
    if (function(object) == -1)
        PyErr_Clear();
    return address_hash_count != count_before ? CHEF_ADDRESS_ORDER : CHEF_SEEDED_ORDER;
}

static bool is_numeric_hash(PyTypeObject *type, hashfunc function)
{
    while (type->tp_base && (type->tp_hash != function || type->tp_base->tp_hash == function))
        type = type->tp_base;
    return type == &PyComplex_Type || type == &PyRange_Type || type == &_PyNone_Type ||
           !strcmp(type->tp_name, "decimal.Decimal") || !strcmp(type->tp_name, "datetime.timedelta") ||
           !strcmp(type->tp_name, "datetime.timezone");
}

static bool is_unequal_to_itself(PyObject *object)
{
    PyObject *result = Py_TYPE(object)->tp_richcompare(object, object, Py_NE);
    if (!result)
        PyErr_Clear();
    Py_XDECREF(result);
    return result == Py_True;
}

/* function is that of the object's type, or of a base. */
static unsigned classify_hash(PyObject *object, hashfunc function)
{
    PyTypeObject *type = Py_TYPE(object);
    if (function == PyUnicode_Type.tp_hash || function == PyBytes_Type.tp_hash)
        return CHEF_SEEDED_ORDER;
    if (function == PyLong_Type.tp_hash)
        return is_object_id(object) ? CHEF_ADDRESS_ORDER : 0;
    if (function == PyBaseObject_Type.tp_hash)
        return CHEF_ADDRESS_ORDER;
    if (function == type->tp_hash && type->tp_chef_hash_kinds)
        return type->tp_chef_hash_kinds & ~HAS_HASH_METHOD;
    if (function == PyTuple_Type.tp_hash)
        return combine_kinds(((PyTupleObject *)object)->ob_item, PyTuple_GET_SIZE(object));
    if (function == PyFrozenSet_Type.tp_hash)
        return ((PySetObject *)object)->chef_order_kinds & ~CHEF_SYMBOLIC_ORDER;
    if (function == PySlice_Type.tp_hash)
        return combine_kinds(&((PySliceObject *)object)->start, 3);
    if (PyWeakref_CheckRef(object)) {
        PyObject *referent = ((PyWeakReference *)object)->wr_object;
        return referent == Py_None ? CHEF_ADDRESS_ORDER : get_hash_kinds(referent);
    }
    /* A NaN is hashed by its address. */
    if (function == PyFloat_Type.tp_hash)
        return isnan(PyFloat_AS_DOUBLE(object)) ? CHEF_ADDRESS_ORDER : 0;
    if (!is_numeric_hash(type, function))
        return probe_hash_kinds(object, function);
    bool may_be_nan = function == type->tp_hash && PyNumber_Check(object);
    return may_be_nan && is_unequal_to_itself(object) ? CHEF_ADDRESS_ORDER : 0;
}

unsigned get_hash_kinds(PyObject *object)
{
    return classify_hash(object, Py_TYPE(object)->tp_hash);
}

/* The int that expose_hash returned last, if it was symbolic. A __hash__ method often returns it at once. */
static struct {
    PyObject *number;
    Py_hash_t hash;
} last_symbolic;

/* Makes an int with no fork on its sign or size, which for a mixed hash would be a hard query. */
static PyObject *create_unforked_int(int64_t value)
{
    PyLongObject *number = _PyLong_New(3);
    if (!number)
        return NULL;
    uint64_t sign_mask = value >> 63, magnitude = (value ^ sign_mask) - sign_mask;
    int digit_count = 0;
    for (int i = 0; i < 3; i++) {
        number->long_value.ob_digit[i] = magnitude >> i * PyLong_SHIFT & PyLong_MASK;
        digit_count += chef_opaque(magnitude >> i * PyLong_SHIFT != 0);
    }
    _PyLong_SetSignAndDigitCount(number, chef_opaque(value > 0) - chef_opaque(value < 0), digit_count);
    return (PyObject *)number;
}

/* Reports whether an int of several digits is below the modulus. A copy of it spares the solver a proof of that hash. */
static bool is_own_hash(PyLongObject *number)
{
    const digit *digits = number->long_value.ob_digit;
    Py_ssize_t count = _PyLong_DigitCount(number);
    return count == 2 || (count == 3 && digits[2] == 1 && (digits[0] & digits[1]) != PyLong_MASK);
}

PyObject *expose_hash(PyObject *object, hashfunc function, Py_hash_t hash)
{
    int argument;
    struct _PyInterpreterFrame *frame = get_current_frame();
    /* Code calls hash() and discards the result to check that an object is hashable. */
    if (!frame || get_opcode_after_call(frame, &argument) != POP_TOP || method_depth)
        note_use(classify_hash(object, function));
    if (!CHEF_SYMBOLIC(hash))
        return PyLong_FromLongLong(hash);
    if (function == PyLong_Type.tp_hash)
        return is_own_hash((PyLongObject *)object) ? _PyLong_Copy((PyLongObject *)object) : PyLong_FromLongLong(hash);
    Py_XSETREF(last_symbolic.number, create_unforked_int(hash));
    last_symbolic.hash = hash;
    return Py_XNewRef(last_symbolic.number);
}

Py_hash_t convert_hash(PyObject *result)
{
    return result == last_symbolic.number ? last_symbolic.hash : PyLong_AsLongLong(result);
}

unsigned enter_hash_method(void)
{
    unsigned outer_kinds = method_kinds;
    method_depth++;
    method_kinds = 0;
    return outer_kinds;
}

void leave_hash_method(PyObject *self, unsigned outer_kinds, PyObject *result)
{
    if (result && PyLong_Check(result) && is_object_id(result))
        method_kinds |= CHEF_ADDRESS_ORDER;
    Py_TYPE(self)->tp_chef_hash_kinds |= HAS_HASH_METHOD | method_kinds;
    method_depth--;
    method_kinds = outer_kinds;
}
