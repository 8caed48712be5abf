/* The built-in module _chef. symapi/python/_chef.pyi describes it. */
#include "driver.h"

#include "pycore_code.h"

#include "names.h"
#include "unmodeled.h"

#define FUNCTION(name) static PyObject *name##_function(PyObject *Py_UNUSED(module), PyObject *args)

FUNCTION(compile)
{
    PyObject *tuple;
    return PyArg_ParseTuple(args, "O!", &PyTuple_Type, &tuple) ? compile_plan(tuple) : NULL;
}

static int convert_plan(PyObject *capsule, const Plan **plan)
{
    return (*plan = get_plan(capsule)) != NULL;
}

FUNCTION(draw)
{
    const Plan *plan;
    return PyArg_ParseTuple(args, "O&", convert_plan, &plan) ? plan->draw(plan) : NULL;
}

FUNCTION(draw_integer)
{
    long long low, high;
    return PyArg_ParseTuple(args, "LL", &low, &high) ? PyLong_FromLongLong(draw_between(low, high)) : NULL;
}

FUNCTION(draw_index)
{
    Py_ssize_t count;
    return PyArg_ParseTuple(args, "n", &count) ? PyLong_FromSsize_t(draw_index(count)) : NULL;
}

FUNCTION(start_span)
{
    unsigned label;
    int is_list;
    return PyArg_ParseTuple(args, "Ip", &label, &is_list) ? chef_start_span(label, is_list), Py_None : NULL;
}

FUNCTION(end_span)
{
    chef_end_span();
    Py_RETURN_NONE;
}

FUNCTION(assume_canonical)
{
    int condition;
    return PyArg_ParseTuple(args, "p", &condition) ? PyBool_FromLong(assume_canonical(condition)) : NULL;
}

FUNCTION(reply)
{
    PyObject *reply;
    if (!PyArg_ParseTuple(args, "O!", &PyDict_Type, &reply))
        return NULL;
    write_json_value(reply);
    send_json();
    Py_RETURN_NONE;
}

FUNCTION(run)
{
    PyObject *allowed, *error;
    const Plan *call;
    if (!PyArg_ParseTuple(args, "O&O", convert_plan, &call, &allowed))
        return NULL;
    enum chef_outcome outcome = run_test(call, allowed, &error);
    return Py_BuildValue("iN", outcome, error ? error : Py_None);
}

FUNCTION(install)
{
    PyObject *list;
    return PyArg_ParseTuple(args, "O!", &PyList_Type, &list) && install_tests(list) ? Py_None : NULL;
}

FUNCTION(configure)
{
    if (!PyArg_ParseTuple(args, "OOOO", &settings.rejected, &settings.unsupported, &settings.find_limit,
                          &create_stand_in))
        return NULL;
    Py_INCREF(args); /* It holds the settings from now on. */
    Py_RETURN_NONE;
}

FUNCTION(set_fixture_hooks)
{
    if (!PyArg_ParseTuple(args, "OO", &settings.set_up, &settings.tear_down))
        return NULL;
    Py_INCREF(args); /* It holds the hooks from now on. */
    Py_RETURN_NONE;
}

FUNCTION(is_skip)
{
    PyObject *error;
    return PyArg_ParseTuple(args, "O", &error) ? PyBool_FromLong(is_skip(error)) : NULL;
}

FUNCTION(set_version)
{
    int minor;
    return PyArg_ParseTuple(args, "i", &minor) && set_project_version(minor) == 0 ? Py_None : NULL;
}

FUNCTION(set_runner_depth)
{
    return PyArg_ParseTuple(args, "i", &settings.runner_depth) ? Py_None : NULL;
}

FUNCTION(resume_loading)
{
    chef_logging = is_test_running = 0;
    Py_RETURN_NONE;
}

FUNCTION(add_linux_constants)
{
    PyObject *module;
    return PyArg_ParseTuple(args, "O!", &PyModule_Type, &module) && add_linux_constants(module) == 0 ? Py_None : NULL;
}

FUNCTION(get_version)
{
    return PyLong_FromLong(project_version);
}

FUNCTION(create_version_getter)
{
    PyObject *values;
    return PyArg_ParseTuple(args, "O!", &PyDict_Type, &values) ? create_version_getter(values) : NULL;
}

FUNCTION(is_shown)
{
    PyCodeObject *code;
    return PyArg_ParseTuple(args, "O!", &PyCode_Type, &code) ? PyBool_FromLong(!is_internal_code(code)) : NULL;
}

FUNCTION(get_entry)
{
    PyCodeObject *code;
    if (!PyArg_ParseTuple(args, "O!", &PyCode_Type, &code))
        return NULL;
    return Py_BuildValue("Kn", code->_co_chef_base + (uintptr_t)_PyCode_CODE(code),
                         (Py_ssize_t)((code->_co_firsttraceable + 1) * sizeof(_Py_CODEUNIT)));
}

/* Returns NULL with an exception unless args is one exception. */
static PyObject *parse_error(PyObject *args)
{
    PyObject *error;
    return PyArg_ParseTuple(args, "O!", PyExc_BaseException, &error) ? error : NULL;
}

FUNCTION(abandon)
{
    PyObject *error = parse_error(args);
    return error ? abandon_test(error), Py_None : NULL;
}

FUNCTION(get_stack)
{
    PyObject *error = parse_error(args);
    return error ? get_error_stack(error) : NULL;
}

FUNCTION(find_cause)
{
    PyObject *error = parse_error(args), *cause = error ? find_cause(error) : NULL;
    return error ? Py_NewRef(cause ? cause : Py_None) : NULL;
}

FUNCTION(find_limit)
{
    PyObject *error = parse_error(args);
    return error ? Py_BuildValue("z", find_error_limit(error)) : NULL;
}

FUNCTION(find_missing_name)
{
    PyObject *name;
    if (!PyArg_ParseTuple(args, "O", &name))
        return NULL;
    const char *key = get_concrete_text(name);
    bool is_listed = key && is_listed_name(key);
    return Py_BuildValue("zN", is_listed ? find_missing_name(key, key) : NULL, PyBool_FromLong(is_listed));
}

FUNCTION(report_limit)
{
    const char *name;
    return PyArg_ParseTuple(args, "s", &name) ? report_limit(name), Py_None : NULL;
}

FUNCTION(should_simulate_probe)
{
    const char *name;
    return PyArg_ParseTuple(args, "s", &name) ? PyBool_FromLong(should_simulate_probe(name)) : NULL;
}

FUNCTION(should_simulate)
{
    const char *name;
    return PyArg_ParseTuple(args, "s", &name) ? PyBool_FromLong(should_simulate(name)) : NULL;
}

FUNCTION(simulate_or_raise)
{
    const char *name;
    return PyArg_ParseTuple(args, "s", &name) ? PyBool_FromLong(simulate_or_raise(format_name("%s", name))) : NULL;
}

FUNCTION(raise_unsimulated)
{
    const char *name;
    return PyArg_ParseTuple(args, "s", &name) ? raise_unsimulated(format_name("%s", name)), Py_None : NULL;
}

FUNCTION(note_stand_in)
{
    has_stand_ins = true;
    Py_RETURN_NONE;
}

FUNCTION(should_simulate_variable)
{
    PyObject *name;
    return PyArg_ParseTuple(args, "S", &name) ? should_simulate_variable(name) : NULL;
}

FUNCTION(draw_variable_value)
{
    return draw_variable_value();
}

FUNCTION(forget_variable)
{
    PyObject *name;
    return PyArg_ParseTuple(args, "S", &name) ? forget_variable(name) : NULL;
}

FUNCTION(list_simulated_variables)
{
    return list_simulated_variables();
}

#define METHOD(name) {#name, name##_function, METH_VARARGS}

PyObject *create_module(void)
{
    static PyMethodDef methods[] = {
        METHOD(set_fixture_hooks), METHOD(is_skip),
        METHOD(compile), METHOD(draw), METHOD(run), METHOD(install), METHOD(configure), METHOD(set_version),
        METHOD(get_version), METHOD(is_shown), METHOD(get_entry), METHOD(abandon), METHOD(get_stack),
        METHOD(find_cause), METHOD(find_limit), METHOD(find_missing_name), METHOD(report_limit),
        METHOD(should_simulate_probe), METHOD(simulate_or_raise), METHOD(raise_unsimulated), METHOD(note_stand_in),
        METHOD(should_simulate_variable), METHOD(draw_variable_value), METHOD(forget_variable),
        METHOD(list_simulated_variables),
        METHOD(create_version_getter), METHOD(draw_integer), METHOD(draw_index), METHOD(start_span), METHOD(end_span),
        METHOD(assume_canonical), METHOD(reply), METHOD(set_runner_depth), METHOD(add_linux_constants),
        METHOD(should_simulate), METHOD(resume_loading), {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_chef", .m_methods = methods};
    return PyModuleDef_Init(&definition);
}
