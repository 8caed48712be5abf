/* Turns draws into objects. Each branch on a drawn value is a fork before the test has begun, so there are few.
 * Any draws give a valid value, and the same one with or without chef_optimize. */
#include "driver.h"

#include "pycore_long.h"

/* Returns a drawn value that is about to steer a loop or an address. */
static int64_t concretize_draw(int64_t value)
{
    return chef_optimize ? (int64_t)chef_concretize(value) : value;
}

bool assume_canonical(bool condition)
{
    if (!chef_optimize)
        return condition;
    chef_assume(condition);
    return true;
}

/* The host would fork on each value of a symbolic bound. An input holds the offset from low, so the VM can draw that
 * from a wider range and constrain it. */
int64_t draw_between(int64_t low, int64_t high)
{
    if (!CHEF_SYMBOLIC(low) && !CHEF_SYMBOLIC(high))
        return chef_make_symbolic(low, high);
    uint64_t width = (uint64_t)high - low, max_width = chef_upper_bound(width);
    uint64_t origin = max_width > INT64_MAX ? INT64_MIN : 0;
    uint64_t offset = chef_make_symbolic(origin, origin + max_width) - origin;
    chef_assume(offset <= width);
    return low + offset;
}

Py_ssize_t draw_index(Py_ssize_t count)
{
    return count == 1 ? 0 : concretize_draw(draw_between(0, count - 1));
}

PyObject *draw_constant(const Plan *plan)
{
    return Py_NewRef(plan->constant);
}

PyObject *draw_boolean(const Plan *Py_UNUSED(plan))
{
    /* Both are immortal. Leaving the count alone defers the fork until the value is used. */
    return chef_make_symbolic(0, 1) ? Py_True : Py_False;
}

PyObject *draw_integer(const Plan *plan)
{
    return PyLong_FromLongLong(draw_between(plan->low, plan->high));
}

static digit get_digit(PyObject *number, Py_ssize_t i)
{
    PyLongObject *value = (PyLongObject *)number;
    return i < _PyLong_DigitCount(value) ? value->long_value.ob_digit[i] : 0;
}

/* Each draw is one digit of the int itself, the most significant first. */
PyObject *draw_wide(const Plan *plan)
{
    PyLongObject *farthest = (PyLongObject *)plan->wide.farthest;
    Py_ssize_t count = _PyLong_DigitCount(farthest);
    digit digits[count];
    bool same_prefix = true, at_low = true, at_high = true, below = false, above = false;
    for (Py_ssize_t i = count - 1; i >= 0; i--) {
        digit low = get_digit(plan->wide.nearest, i), high = get_digit(plan->wide.farthest, i);
        digit drawn = digits[i] = same_prefix ? draw_between(low, high) : chef_make_symbolic(0, PyLong_MASK);
        same_prefix &= low == high;
        below |= at_low & (drawn < low);
        above |= at_high & (drawn > high);
        at_low &= drawn == low;
        at_high &= drawn == high;
    }
    if (!assume_canonical(!(below | above)))
        return Py_NewRef(below ? plan->wide.nearest : plan->wide.farthest);
    while (digits[count - 1] == 0)
        count--;
    return (PyObject *)_PyLong_FromDigits(_PyLong_IsNegative(farthest), count, digits);
}

/* Maps a float's bits to its rank, and back. */
static int64_t flip_negative(int64_t bits)
{
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

int64_t get_float_rank(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return flip_negative(bits);
}

PyObject *draw_float(const Plan *plan)
{
    const int64_t quiet_nan = 0x7ff8000000000000;
    int64_t bits = flip_negative(plan->nan ? chef_make_symbolic(INT64_MIN, INT64_MAX)
                                           : draw_between(plan->low, plan->high));
    /* A literal can spell only the one NaN of each sign. */
    if (plan->nan)
        bits = (bits & INT64_MAX) > plan->high ? (bits & INT64_MIN) | quiet_nan : bits;
    double value;
    memcpy(&value, &bits, sizeof value);
    return PyFloat_FromDouble(value);
}

/* Strings are allocated at full capacity, so that their length can stay symbolic. The zero tail ends them. */
PyObject *draw_bytes(const Plan *plan)
{
    static const chef_range any = {0, 0xff};
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, chef_sequence_capacity(plan->low, plan->high));
    if (!bytes)
        return NULL;
    if (plan->high == 1)
        CHEF_IS_UNCACHED_BYTE(bytes) = false;
    size_t length = chef_make_symbolic_sequence(PyBytes_AS_STRING(bytes), 1, plan->low, plan->high, &any, 1);
    if (length == 0) {
        Py_DECREF(bytes);
        return Py_GetConstant(Py_CONSTANT_EMPTY_BYTES);
    }
    Py_SET_SIZE(bytes, length);
    return bytes;
}

PyObject *draw_text(const Plan *plan)
{
    PyObject *text = PyUnicode_New(chef_sequence_capacity(plan->low, plan->high), plan->text.greatest);
    if (!text)
        return NULL;
    int kind = PyUnicode_KIND(text);
    void *data = PyUnicode_DATA(text);
    size_t length = chef_make_symbolic_sequence(data, kind, plan->low, plan->high,
                                                (const chef_range *)PyBytes_AS_STRING(plan->text.ranges),
                                                PyBytes_GET_SIZE(plan->text.ranges) / sizeof(chef_range));
    /* CPython relies on a str being stored in the narrowest way that holds it. */
    if (plan->text.least) {
        bool needs_width = false;
        if (assume_canonical(length > 0)) {
            length = concretize_draw(length);
            for (size_t i = 0; i < length; i++)
                needs_width |= PyUnicode_READ(kind, data, i) >= plan->text.least;
        }
        if (!assume_canonical(needs_width)) {
            Py_SETREF(text, PyUnicode_FromKindAndData(kind, data, length));
            return text;
        }
    } else if (length == 0) {
        Py_DECREF(text);
        return Py_GetConstant(Py_CONSTANT_EMPTY_STR);
    }
    ((PyASCIIObject *)text)->length = length;
    /* A literal of one character is the cached one. */
    ((PyASCIIObject *)text)->state.chef_is_cached = 1;
    return text;
}

PyObject *draw_choice(const Plan *plan)
{
    int64_t index = chef_make_symbolic(0, plan->count - 1);
    bool first = plan->prefer_first && chef_optimize && chef_prefer(index == 0);
    const Plan *chosen = &plan->parts[first ? 0 : concretize_draw(index)];
    return chosen->draw(chosen);
}

PyObject *draw_list(const Plan *plan)
{
    Py_ssize_t length = concretize_draw(draw_between(plan->low, plan->high));
    PyObject *list = PyList_New(length);
    for (Py_ssize_t i = 0; list && i < length; i++) {
        PyObject *element = plan->parts->draw(plan->parts);
        if (element)
            PyList_SET_ITEM(list, i, element);
        else
            Py_CLEAR(list);
    }
    return list;
}

PyObject *draw_span(const Plan *plan)
{
    chef_start_span(plan->span.label, plan->span.is_list);
    PyObject *value = plan->parts->draw(plan->parts);
    chef_end_span();
    return value;
}

PyObject *draw_compiled(const Plan *plan)
{
    return plan->compiled->draw(plan->compiled);
}

PyObject *draw_tuple(const Plan *plan)
{
    PyObject *values[plan->count + 1];
    if (!draw_parts(plan, values))
        return NULL;
    PyObject *tuple = PyTuple_New(plan->count);
    if (!tuple)
        release_all(values, plan->count);
    for (Py_ssize_t i = 0; tuple && i < plan->count; i++)
        PyTuple_SET_ITEM(tuple, i, values[i]);
    return tuple;
}

PyObject *draw_call(const Plan *plan)
{
    PyObject *arguments[plan->count + 1];
    if (!draw_parts(plan, arguments))
        return NULL;
    PyObject *result = call_target(plan, arguments);
    release_all(arguments, plan->count);
    return result;
}

bool draw_parts(const Plan *plan, PyObject **values)
{
    for (Py_ssize_t i = 0; i < plan->count; i++) {
        if (!(values[i] = plan->parts[i].draw(&plan->parts[i]))) {
            release_all(values, i);
            return false;
        }
    }
    return true;
}

PyObject *call_target(const Plan *plan, PyObject **arguments)
{
    Py_ssize_t named = PyTuple_GET_SIZE(plan->call.keywords);
    return PyObject_Vectorcall(plan->call.target, arguments, plan->count - named, named ? plan->call.keywords : NULL);
}

void release_all(PyObject **values, Py_ssize_t count)
{
    for (Py_ssize_t i = 0; i < count; i++)
        Py_DECREF(values[i]);
}
