/* Reads plans from nested tuples, so that drawing needs no Python code. */
#include "driver.h"

static const char capsule_name[] = "_chef.Plan";

static bool read_fields(Plan *plan, const char *kind, PyObject *fields)
{
    int flag = 0;
    if (!strcmp(kind, "constant")) {
        plan->draw = draw_constant;
        return PyArg_ParseTuple(fields, "O", &plan->constant);
    }
    if (!strcmp(kind, "boolean")) {
        plan->draw = draw_boolean;
        return true;
    }
    if (!strcmp(kind, "integer")) {
        plan->draw = draw_integer;
        return PyArg_ParseTuple(fields, "LL", &plan->low, &plan->high);
    }
    if (!strcmp(kind, "wide")) {
        plan->draw = draw_wide;
        return PyArg_ParseTuple(fields, "O!O!", &PyLong_Type, &plan->wide.nearest, &PyLong_Type, &plan->wide.farthest);
    }
    if (!strcmp(kind, "float")) {
        double low, high;
        if (!PyArg_ParseTuple(fields, "ddp", &low, &high, &flag))
            return false;
        *plan = (Plan){.draw = draw_float, .low = get_float_rank(low), .high = get_float_rank(high), .nan = flag};
        return true;
    }
    if (!strcmp(kind, "bytes")) {
        plan->draw = draw_bytes;
        return PyArg_ParseTuple(fields, "LL", &plan->low, &plan->high);
    }
    if (!strcmp(kind, "text")) {
        plan->draw = draw_text;
        return PyArg_ParseTuple(fields, "LLSII", &plan->low, &plan->high, &plan->text.ranges, &plan->text.least,
                                &plan->text.greatest);
    }
    if (!strcmp(kind, "choice")) {
        plan->draw = draw_choice;
        bool read = PyArg_ParseTuple(fields, "p", &flag);
        plan->prefer_first = flag;
        return read;
    }
    if (!strcmp(kind, "list")) {
        plan->draw = draw_list;
        return PyArg_ParseTuple(fields, "LL", &plan->low, &plan->high);
    }
    if (!strcmp(kind, "span")) {
        plan->draw = draw_span;
        return PyArg_ParseTuple(fields, "Ip", &plan->span.label, &plan->span.is_list);
    }
    if (!strcmp(kind, "tuple")) {
        plan->draw = draw_tuple;
        return true;
    }
    if (!strcmp(kind, "call")) {
        plan->draw = draw_call;
        return PyArg_ParseTuple(fields, "OO!", &plan->call.target, &PyTuple_Type, &plan->call.keywords);
    }
    if (!strcmp(kind, "compiled")) {
        PyObject *capsule;
        plan->draw = draw_compiled;
        return PyArg_ParseTuple(fields, "O", &capsule) && (plan->compiled = get_plan(capsule));
    }
    PyErr_Format(PyExc_ValueError, "there is no plan of kind %s", kind);
    return false;
}

static bool read_plan(Plan *plan, PyObject *tuple)
{
    const char *kind;
    PyObject *parts, *head = PyTuple_GetSlice(tuple, 0, 2), *fields = PyTuple_GetSlice(tuple, 2, PY_SSIZE_T_MAX);
    bool read = head && fields && PyArg_ParseTuple(head, "sO!", &kind, &PyTuple_Type, &parts) &&
                read_fields(plan, kind, fields);
    Py_XDECREF(head);
    Py_XDECREF(fields);
    if (!read || PyTuple_GET_SIZE(parts) == 0)
        return read;
    if (!(plan->parts = PyMem_Calloc(PyTuple_GET_SIZE(parts), sizeof(Plan))))
        return PyErr_NoMemory();
    plan->count = PyTuple_GET_SIZE(parts);
    for (Py_ssize_t i = 0; read && i < plan->count; i++)
        read = read_plan(&plan->parts[i], PyTuple_GET_ITEM(parts, i));
    return read;
}

static void free_parts(Plan *plan)
{
    for (Py_ssize_t i = 0; i < plan->count; i++)
        free_parts(&plan->parts[i]);
    PyMem_Free(plan->parts);
}

static void destroy(PyObject *capsule)
{
    Plan *plan = PyCapsule_GetPointer(capsule, capsule_name);
    free_parts(plan);
    PyMem_Free(plan);
    Py_DECREF(PyCapsule_GetContext(capsule));
}

PyObject *compile_plan(PyObject *tuple)
{
    Plan *plan = PyMem_Calloc(1, sizeof *plan);
    PyObject *capsule = plan ? PyCapsule_New(plan, capsule_name, destroy) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(plan);
        return NULL;
    }
    PyCapsule_SetContext(capsule, Py_NewRef(tuple));
    if (!read_plan(plan, tuple))
        Py_CLEAR(capsule);
    return capsule;
}

const Plan *get_plan(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, capsule_name);
}
