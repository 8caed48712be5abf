#include "Python.h"

#include "names.h"

static int add_constant(PyObject *module, const struct linux_constant *constant, PyObject *error_names)
{
    PyObject *name = PyUnicode_InternFromString(constant->name), *value = PyLong_FromLongLong(constant->value);
    int result = name && value ? PyDict_SetItem(PyModule_GetDict(module), name, value) : -1;
    if (result == 0 && error_names)
        result = PyDict_SetDefault(error_names, value, name) ? 0 : -1;
    Py_XDECREF(name);
    Py_XDECREF(value);
    return result;
}

int add_linux_constants(PyObject *module)
{
    const char *name = PyModule_GetDef(module) ? PyModule_GetDef(module)->m_name : PyModule_GetName(module);
    if (!name)
        return -1;
    const struct linux_module *entry = linux_modules;
    while (entry->name && strcmp(entry->name, name))
        entry++;
    PyObject *error_names = strcmp(name, "errno") ? NULL : PyDict_GetItemString(PyModule_GetDict(module), "errorcode");
    for (const struct linux_constant *constant = entry->constants; constant && constant->name; constant++)
        if (add_constant(module, constant, error_names) < 0)
            return -1;
    return 0;
}
