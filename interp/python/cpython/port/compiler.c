/* A reactor that compiles Python source to marshalled code. The recipe runs it to make the frozen modules and the
   library's bytecode, which therefore cannot be a part of it. */
#include "Python.h"
#include "marshal.h"
#include "pycore_import.h"

#include "chef.h"

static const struct _frozen no_modules[1];
static const struct _module_alias no_aliases[1];

const struct _frozen *_PyImport_FrozenBootstrap = no_modules;
const struct _frozen *_PyImport_FrozenStdlib = no_modules;
const struct _frozen *_PyImport_FrozenTest = no_modules;
const struct _frozen *PyImport_FrozenModules = NULL;
const struct _module_alias *_PyImport_FrozenAliases = no_aliases;

struct _inittab _PyImport_Inittab[1];

CHEF_EXPORT(start) void start(void)
{
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config._install_importlib = 0;
    config._init_main = 0;
    PyStatus status = Py_InitializeFromConfig(&config);
    if (PyStatus_Exception(status)) {
        Py_ExitStatusException(status);
    }
}

static char *request;

/* Reserves memory for a file's name and its source, each ended by a NUL. */
CHEF_EXPORT(reserve) char *reserve(size_t size)
{
    return request = realloc(request, size);
}

/* Returns the code's size in the high half and its address in the low half, or prints an error and gives 0. */
CHEF_EXPORT(compile) uint64_t compile(void)
{
    static PyObject *marshalled;
    PyObject *code = Py_CompileStringExFlags(request + strlen(request) + 1, request, Py_file_input, NULL, 0);
    Py_XSETREF(marshalled, code ? PyMarshal_WriteObjectToString(code, Py_MARSHAL_VERSION) : NULL);
    Py_XDECREF(code);
    if (marshalled == NULL) {
        PyErr_Print();
        return 0;
    }
    return (uint64_t)PyBytes_GET_SIZE(marshalled) << 32 | (uintptr_t)PyBytes_AS_STRING(marshalled);
}
