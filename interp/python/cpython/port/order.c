/* Where code observes the order of a set. Each set records what its layout has ever depended on, as removing an element
   does not move the others back. */
#include "Python.h"
#include "opcode_ids.h"
#include "pycore_frame.h"
#include "pycore_runtime.h"
#include "pycore_setobject.h"

#include "bytecode.h"
#include "chef_python.h"
#include "frames.h"
#include "hashes.h"

bool is_order_exact;

static unsigned reported_kinds;
/* The set whose next observation does not count. */
static PyObject *hidden_set;
static uint32_t arbitrary_slot_count;

void reset_observed_orders(void)
{
    reported_kinds = arbitrary_slot_count = 0;
    hidden_set = NULL;
    reset_deferred_observation();
}

/* Standard functions that iterate over a set, and have the same result in any order. */
static bool is_order_independent(_PyInterpreterFrame *frame)
{
    static const char *const names[] = {
        "Set.__and__", "Set.__ge__", "Set.__le__", "Set.isdisjoint", "TestCase.assertCountEqual",
        "_ProtocolMeta.__init__", "_ProtocolMeta.__instancecheck__", "_ProtocolMeta.__subclasscheck__",
        "EnumType.__new__", "ThreadPoolExecutor.shutdown", "MagicMixin._mock_set_magics", "mock_open",
        "_add_slots", "_find_impl", "_getmembers", "_proto_hook", "deepcopy", "copy",
        "runtime_checkable", "update_abstractmethods", "_simple_enum.<locals>.convert_class", NULL,
    };
    return is_listed_text(_PyFrame_GetCode(frame)->co_qualname, names);
}

/* What a test framework calls as it is imported is its own work: pytest 7.2 defines classes with attrs, which salts
   their hashes. */
static bool is_importing_framework(void)
{
    for (_PyInterpreterFrame *frame = get_current_frame(); frame; frame = get_outer_frame(frame)) {
        if (get_frame_origin(frame) == ORIGIN_FRAMEWORK && PyUnicode_EqualToUTF8(_PyFrame_GetCode(frame)->co_name, "<module>"))
            return true;
    }
    return false;
}

void observe_order(unsigned kinds)
{
    if (!(kinds &= ~reported_kinds))
        return;
    enum origin origin = get_current_origin();
    if (origin == ORIGIN_INTERNAL || (!is_test_running && (origin != ORIGIN_USER || is_importing_framework())))
        return;
    if (origin == ORIGIN_STANDARD && is_importing_standard_module())
        return;
    /* The layout of a copy depends on that of the original, so a symbolic key must still be placed exactly. */
    if (origin == ORIGIN_STANDARD && is_order_independent(get_current_frame()) && !(kinds &= CHEF_SYMBOLIC_ORDER))
        return;
    reported_kinds |= kinds;
    chef_observe_order(kinds);
}

void observe_set(PyObject *set)
{
    unsigned kinds = ((PySetObject *)set)->chef_order_kinds & ~reported_kinds;
    if (set == hidden_set)
        hidden_set = NULL;
    else if (PySet_GET_SIZE(set) > 1 && kinds && !defer_observation(set))
        observe_order(kinds);
}

void inherit_order(PyObject *set, PyObject *source)
{
    if (PyAnySet_Check(source))
        ((PySetObject *)set)->chef_order_kinds |= ((PySetObject *)source)->chef_order_kinds;
}

static bool is_integer(PyObject *object)
{
    return PyLong_Check(object) && Py_TYPE(object)->tp_as_number->nb_add == PyLong_Type.tp_as_number->nb_add;
}

static bool is_plain_number(PyObject *object)
{
    richcmpfunc compare = Py_TYPE(object)->tp_richcompare;
    return compare == PyLong_Type.tp_richcompare || (PyFloat_CheckExact(object) && !isnan(PyFloat_AS_DOUBLE(object)));
}

/* Reports whether a and b belong to one family of values that < orders totally, and with no Python code. */
static bool are_totally_ordered(PyObject *a, PyObject *b)
{
    richcmpfunc compare = Py_TYPE(a)->tp_richcompare;
    if (is_plain_number(a) || compare != Py_TYPE(b)->tp_richcompare)
        return is_plain_number(a) && is_plain_number(b);
    if (compare != PyTuple_Type.tp_richcompare)
        return compare == PyUnicode_Type.tp_richcompare || compare == PyBytes_Type.tp_richcompare ||
               !strcmp(Py_TYPE(a)->tp_name, "datetime.date");
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(a); i++) {
        PyObject *item = PyTuple_GET_ITEM(a, i);
        if (!are_totally_ordered(item, i < PyTuple_GET_SIZE(b) ? PyTuple_GET_ITEM(b, i) : item))
            return false;
    }
    return true;
}

static bool has_plain_truth(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    if (!PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))
        return true;
    PyObject *methods[] = {_PyType_Lookup(type, &_Py_ID(__bool__)), _PyType_Lookup(type, &_Py_ID(__len__))};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(methods); i++)
        if (methods[i] && !Py_IS_TYPE(methods[i], &PyWrapperDescr_Type))
            return false;
    return true;
}

PyObject *get_next_element(PyObject *collection, Py_ssize_t *position)
{
    PyObject *element;
    Py_hash_t hash;
    if (PyAnySet_Check(collection))
        return _PySet_NextEntry(collection, position, &element, &hash) ? element : NULL;
    return *position < Py_SIZE(collection) ? PySequence_Fast_ITEMS(collection)[(*position)++] : NULL;
}

bool has_required_elements(PyObject *collection, enum order_independence required)
{
    PyObject *element, *longest = NULL;
    if (required == ANY_ELEMENTS || required == NO_ELEMENTS)
        return required == ANY_ELEMENTS;
    for (Py_ssize_t position = 0; (element = get_next_element(collection, &position));) {
        bool qualifies = required == PLAIN_ELEMENTS     ? has_plain_truth(element)
                         : required == INTEGER_ELEMENTS ? is_integer(element)
                                                        : are_totally_ordered(element, longest ? longest : element);
        if (!qualifies)
            return false;
        if (!longest || (PyTuple_Check(element) && PyTuple_Check(longest) && Py_SIZE(element) > Py_SIZE(longest)))
            longest = element;
    }
    return true;
}

static void hide_order(PyObject *iterable, enum order_independence required)
{
    bool is_set = PyAnySet_Check(iterable) && Py_TYPE(iterable)->tp_iter == PySet_Type.tp_iter;
    bool is_reportable = is_set && ((PySetObject *)iterable)->chef_order_kinds & ~reported_kinds;
    hidden_set = is_reportable && has_required_elements(iterable, required) ? iterable : NULL;
}

PyObject *consume_unobserved(PyObject *(*consume)(PyObject *), PyObject *iterable, enum order_independence required)
{
    check_comprehension(iterable, required);
    hide_order(iterable, required);
    PyObject *result = consume(iterable);
    hidden_set = NULL;
    return result;
}

enum order_independence get_sort_requirement(PyObject *const *values, PyObject *keywords)
{
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++)
        if (values[i] != Py_None && PyUnicode_EqualToUTF8(PyTuple_GET_ITEM(keywords, i), "key"))
            return NO_ELEMENTS;
    return TOTALLY_ORDERED_ELEMENTS;
}

/* In f(list(s)), the frame's stack holds f, NULL, list, NULL and s, and the next instruction calls f. */
void hide_order_if_list_is_consumed(PyObject *const *args)
{
    enum { FUNCTION_OFFSET = 4 };
    _PyInterpreterFrame *frame = PyAnySet_Check(args[0]) ? get_current_frame() : NULL;
    if (!frame)
        return;
    PyObject *const *stack = _PyFrame_Stackbase(frame), *const *function = args - FUNCTION_OFFSET;
    int argument_count;
    if (function < stack || args >= stack + _PyFrame_GetCode(frame)->co_stacksize ||
        get_opcode_after_call(frame, &argument_count) != CALL || argument_count != 1 || function[1] ||
        function[2] != (PyObject *)&PyList_Type || !PyCFunction_CheckExact(*function) ||
        !PyModule_CheckExact(PyCFunction_GET_SELF(*function)))
        return;
    const char *name = ((PyCFunctionObject *)*function)->m_ml->ml_name;
    if (!strcmp(name, "len"))
        hide_order(args[0], ANY_ELEMENTS);
    else if (!strcmp(name, "sorted") || !strcmp(name, "min") || !strcmp(name, "max"))
        hide_order(args[0], TOTALLY_ORDERED_ELEMENTS);
}

Py_uhash_t get_slot_hash(PySetObject *set, PyObject *key, Py_hash_t hash)
{
    if (!CHEF_SYMBOLIC(hash))
        return hash;
    set->chef_is_scanned = true;
    /* No slot is right for such a key, and the solver must not get SipHash. Each seed gives another order. */
    if (get_hash_kinds(key))
        return (uint32_t)((++arbitrary_slot_count + hash_seed * 0x9e3779b1u) * 0x85ebca6bu) * (hash_seed | 1) >> 7;
    if (is_order_exact)
        return hash;
    set->chef_order_kinds |= CHEF_SYMBOLIC_ORDER;
    return 0;
}
