/* Objects are smaller here than on 64 bits, and the driver holds other references than a test runner does. */
#include "Python.h"

#include "chef.h"
#include "frames.h"
#include "sizes.h"
#include "unmodeled.h"

static bool is_sizeof(const PyMethodDef *method)
{
    return method->ml_name[0] == '_' && !strcmp(method->ml_name, "__sizeof__");
}

static PyObject *call_sizeof(PyObject *self, PyTypeObject *type, PyObject *const *args, size_t count,
                             PyObject *keywords)
{
    PyMethodDef *method = type->tp_methods;
    while (!is_sizeof(method))
        method++;
    PyObject *original = PyCMethod_New(method, self, NULL, method->ml_flags & METH_METHOD ? type : NULL);
    PyObject *result = original ? PyObject_Vectorcall(original, args, count, keywords) : NULL;
    Py_XDECREF(original);
    if (!result)
        return NULL;
    int64_t size = PyLong_AsLongLong(result);
    Py_DECREF(result);
    /* No field is more than twice as wide on 64 bits. */
    return PyLong_FromLongLong(simulate_number("the size of an object", size, 2 * (int64_t)chef_concretize(size) + 64));
}

PyMethodDef *wrap_sizeof(PyMethodDef *method)
{
    static PyMethodDef wrapper = {
        "__sizeof__", _PyCFunction_CAST(call_sizeof), METH_METHOD | METH_FASTCALL | METH_KEYWORDS,
        "__sizeof__($self, /)\n--\n\nSize of object in memory, in bytes.",
    };
    return is_sizeof(method) ? &wrapper : method;
}

PyObject *get_reference_count(PyObject *object)
{
    if (_Py_IsImmortal(object))
        return PyLong_FromLongLong(UINT32_MAX);
    return PyLong_FromLongLong(simulate_number("a reference count", Py_REFCNT(object), Py_REFCNT(object) + 64));
}

PyObject *get_layout_field(PyObject *type, void *offset)
{
    Py_ssize_t size = *(Py_ssize_t *)((char *)type + (size_t)offset);
    if (size <= 0 || get_current_origin() != ORIGIN_USER)
        return PyLong_FromSsize_t(size);
    return PyLong_FromLongLong(simulate_number("the size of an object", size, 2 * (int64_t)size + 64));
}
