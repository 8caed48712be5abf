/* Decides whether the exception that ends a test is a limit: it must be the missing thing, or be raised for it. */
#include "driver.h"

#include "names.h"
#include "unmodeled.h"

/* The Python side judges imports, and the syntax of another version. The latter reads source, which the VM skips. */
static const char *ask_python(PyObject *error)
{
    bool is_import = PyObject_TypeCheck(error, (PyTypeObject *)PyExc_ImportError) &&
                     get_concrete_text(((PyImportErrorObject *)error)->name);
    if (!is_import && (project_version == PY_MINOR_VERSION || chef_optimize))
        return NULL;
    PyObject *name = PyObject_CallOneArg(settings.find_limit, error);
    const char *text = name && PyUnicode_Check(name) ? PyUnicode_AsUTF8(name) : NULL;
    const char *limit = text ? format_name("%s", text) : NULL;
    Py_XDECREF(name);
    PyErr_Clear();
    return limit;
}

const char *find_error_limit(PyObject *error)
{
    /* A target written in C leaves no traceback. */
    note_raised(error);
    const char *limit = NULL;
    for (int i = 0; error && !limit && i <= MAX_CAUSES; i++, error = get_direct_cause(error)) {
        limit = ((PyBaseExceptionObject *)error)->chef_limit;
        limit = limit ? limit : ask_python(error);
    }
    return limit;
}
