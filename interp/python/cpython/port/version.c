/* The version that sys gives where this interpreter stands in for the project's. */
#include "Python.h"
#include "pycore_frame.h"

#include "frames.h"
#include "names.h"
#include "unmodeled.h"

/* sys.__getattr__. values maps each name to a pair: the value of this interpreter, and that of the project's. */
static PyObject *read_version(PyObject *values, PyObject *name)
{
    PyObject *pair = PyDict_GetItemWithError(values, name);
    if (!pair)
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_AttributeError, "module 'sys' has no attribute '%S'", name);
    _PyInterpreterFrame *reader = find_caller(STRING_LIST("platform.py", "sysconfig/__init__.py"));
    bool is_simulated = reader && get_frame_origin(reader) == ORIGIN_USER &&
                        should_simulate(format_name("the version of Python, which is 3.%d here and 3.%d in the project",
                                                    PY_MINOR_VERSION, project_version));
    return PySequence_GetItem(pair, is_simulated);
}

PyObject *create_version_getter(PyObject *values)
{
    static PyMethodDef definition = {"__getattr__", read_version, METH_O};
    return PyCFunction_New(&definition, values);
}
