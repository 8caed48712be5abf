/* The variables that the user's environment may have and the sandbox's lacks. os.environ calls these. */
#include "driver.h"

#include "pycore_frame.h"

#include "unmodeled.h"

CHEF_IMPORT(unset_variable_name) int chef_unset_variable_name(int index, char *buffer, size_t capacity);

/* The names that the code has deleted, which are unset on any machine. */
static PyObject *deleted_names;

/* The sandbox's terminal and temporary directory stand for the user's, so the standard library may look for
   the variables that configure those. So may a test framework, which saves and restores the environment. */
static bool is_lookup_modeled(void)
{
    static const char *const modeled_files[] = {
        "_colorize.py", "doctest.py", "getpass.py", "gettext.py", "locale.py", "platform.py", "pydoc.py", "shutil.py",
        "site.py", "subprocess.py", "sysconfig/__init__.py", "tempfile.py", "unittest/mock.py", NULL,
    };
    _PyInterpreterFrame *caller = find_caller(STRING_LIST("os.py", "_collections_abc.py"));
    return is_in_standard_file(caller, modeled_files) || (caller && get_frame_origin(caller) == ORIGIN_FRAMEWORK) ||
           is_importing_standard_module() || is_framework_working();
}

/* Its length stays symbolic even where it may be zero, so a value that the code only passes on causes no fork. */
PyObject *draw_variable_value(void)
{
    PyObject *text = PyUnicode_New(SIMULATED_TEXT_BYTES, 0x7f);
    if (text)
        ((PyASCIIObject *)text)->length = draw_simulated_text(PyUnicode_DATA(text));
    return text;
}

PyObject *should_simulate_variable(PyObject *name)
{
    int is_deleted = deleted_names ? PySet_Contains(deleted_names, name) : 0;
    if (is_deleted || is_lookup_modeled())
        return is_deleted < 0 ? NULL : Py_False;
    const char *text = PyBytes_AS_STRING(name);
    size_t length = PyBytes_GET_SIZE(name);
    if (chef_unset_variable(text, length))
        return Py_True;
    if (!CHEF_SYMBOLIC_BYTES(text, length))
        set_next_error_limit(format_name("the environment variable %s", text));
    return Py_False;
}

PyObject *forget_variable(PyObject *name)
{
    if (!deleted_names && !(deleted_names = PySet_New(NULL)))
        return NULL;
    return PySet_Add(deleted_names, name) < 0 ? NULL : Py_None;
}

PyObject *list_simulated_variables(void)
{
    static const char limit[] = "the list of environment variables";
    static bool has_listed;
    if (is_lookup_modeled() || !should_simulate(limit) || has_listed)
        return PyList_New(0);
    has_listed = true;
    PyObject *names = PyList_New(0);
    char text[256];
    for (int index = 0, length; names && (length = chef_unset_variable_name(index, text, sizeof text)); index++) {
        if (length < 0)
            return report_limit(limit), names;
        PyObject *name = PyBytes_FromStringAndSize(text, length);
        int is_deleted = !name ? -1 : deleted_names ? PySet_Contains(deleted_names, name) : 0;
        if (is_deleted < 0 || (!is_deleted && PyList_Append(names, name) < 0))
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}
