#include "Python.h"

#include "chef_python.h"
#include "frames.h"
#include "hashes.h"
#include "names.h"
#include "sizes.h"
#include "unmodeled.h"

bool has_stand_ins;
static const char *next_error_limit;

void report_limit(const char *name)
{
    chef_limit(name, strlen(name));
}

bool should_simulate(const char *name)
{
    return !is_importing_standard_module() && !is_framework_working() && chef_unmodeled(name, strlen(name));
}

bool simulate_or_raise(const char *name)
{
    bool is_simulated = should_simulate(name);
    next_error_limit = is_simulated ? NULL : name;
    return is_simulated;
}

void raise_unsimulated(const char *name)
{
    if (should_simulate(name))
        report_limit(name);
    next_error_limit = name;
}

int fail_unsimulated(const char *name)
{
    raise_unsimulated(name);
    errno = ENOSYS;
    return -1;
}

void set_next_error_limit(const char *name)
{
    next_error_limit = name;
}

const char *format_name(const char *format, ...)
{
    static struct name { struct name *next; char text[]; } *names;
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct name *name = names;
    while (name && strcmp(name->text, text))
        name = name->next;
    if (!name) {
        if (!(name = malloc(sizeof *name + strlen(text) + 1)))
            return "memory";
        strcpy(name->text, text);
        name->next = names, names = name;
    }
    return name->text;
}

const char *get_concrete_text(PyObject *text)
{
    if (!text || !PyUnicode_CheckExact(text) || !PyUnicode_IS_COMPACT_ASCII(text))
        return NULL;
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    if (CHEF_SYMBOLIC(length) || CHEF_SYMBOLIC_BYTES(PyUnicode_DATA(text), length))
        return NULL;
    return PyUnicode_DATA(text);
}

const char *get_error_message(PyObject *error)
{
    PyObject *args = ((PyBaseExceptionObject *)error)->args;
    const char *message = args && PyTuple_GET_SIZE(args) == 1 ? get_concrete_text(PyTuple_GET_ITEM(args, 0)) : NULL;
    return message ? message : "";
}

void note_raised(PyObject *error)
{
    PyBaseExceptionObject *base = (PyBaseExceptionObject *)error;
    report_deferred_observation();
    if (base->traceback)
        return;
    if (Py_IS_TYPE(error, (PyTypeObject *)PyExc_RecursionError))
        observe_order(CHEF_STACK_DEPTH);
    const char *limit = is_size_error(error) ? SIZE_LIMIT : find_version_limit(error);
    if (limit)
        raise_unsimulated(limit);
    /* C code rejects a stand-in by its type, which the stand-in cannot notice. */
    if (has_stand_ins && Py_IS_TYPE(error, (PyTypeObject *)PyExc_TypeError) &&
        strstr(get_error_message(error), STAND_IN_TYPE_NAME))
        report_limit("a use of a simulated object");
    if (next_error_limit && !base->chef_limit)
        base->chef_limit = next_error_limit;
    next_error_limit = NULL;
}

void reset_unmodeled(void)
{
    next_error_limit = NULL;
}

size_t draw_simulated_text(char *buffer)
{
    static const chef_range ascii = {1, 0x7f};
    return chef_make_symbolic_sequence(buffer, 1, 0, SIMULATED_TEXT_BYTES, &ascii, 1);
}

int64_t simulate_number(const char *name, int64_t value, int64_t maximum)
{
    return should_simulate(name) ? chef_make_symbolic(0, maximum) : value;
}
