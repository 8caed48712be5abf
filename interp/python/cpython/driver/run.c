/* Runs a test once: the hot path of both executors. */
#include "driver.h"

#include "pycore_dict.h"
#include "pycore_interp.h"
#include "pycore_pystate.h"

#include "hashes.h"
#include "inexact.h"
#include "sizes.h"
#include "unmodeled.h"

struct settings settings;

static struct test {
    const Plan *call;
    PyObject *allowed;
} *tests;
static Py_ssize_t test_count;

bool install_tests(PyObject *list)
{
    static PyObject *installed;
    test_count = 0;
    Py_XSETREF(installed, Py_NewRef(list));
    PyMem_Free(tests);
    if (!(tests = PyMem_New(struct test, PyList_GET_SIZE(list))))
        return PyErr_NoMemory();
    for (; test_count < PyList_GET_SIZE(list); test_count++) {
        struct test *test = &tests[test_count];
        PyObject *capsule;
        if (!PyArg_Parse(PyList_GET_ITEM(list, test_count), "(OO)", &capsule, &test->allowed) ||
            !(test->call = get_plan(capsule)))
            return false;
    }
    return true;
}

static PyObject *abandoned;

void abandon_test(PyObject *error)
{
    /* The test may catch the exception, and then hang or exit. */
    report_limit("a stubbed module");
    if (!abandoned)
        abandoned = Py_NewRef(error);
}

/* The classes are known by name, as their modules may be imported at any time, or never. */
bool is_skip(PyObject *error)
{
    bool is_skipping_outcome = false;
    for (PyTypeObject *type = Py_TYPE(error); PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE); type = type->tp_base) {
        is_skipping_outcome |= !strcmp(type->tp_name, "Skipped") || !strcmp(type->tp_name, "XFailed");
        const char *expected = !strcmp(type->tp_name, "SkipTest")                                  ? "unittest.case"
                               : is_skipping_outcome && !strcmp(type->tp_name, "OutcomeException") ? "_pytest.outcomes"
                                                                                                   : NULL;
        const char *module = expected ? get_concrete_text(PyDict_GetItemString(type->tp_dict, "__module__")) : NULL;
        if (module && !strcmp(module, expected))
            return true;
    }
    return false;
}

/* Calls a fixture hook, if there is one. Returns false with an exception if it fails. */
static bool call_hook(PyObject *hook)
{
    PyObject *result = hook ? PyObject_CallNoArgs(hook) : Py_None;
    Py_XDECREF(result);
    return result != NULL;
}

/* Looks at the type alone: the exception's data may be symbolic. */
static enum chef_outcome classify(PyObject *error, PyObject *allowed)
{
    if (!error)
        return CHEF_PASSED;
    if (PyObject_TypeCheck(error, (PyTypeObject *)settings.rejected) || is_skip(error))
        return CHEF_REJECTED;
    if (Py_IS_TYPE(error, (PyTypeObject *)settings.unsupported))
        return CHEF_UNSUPPORTED;
    return PyErr_GivenExceptionMatches(error, allowed) ? CHEF_PASSED : CHEF_FAILED;
}

enum chef_outcome run_test(const Plan *call, PyObject *allowed, PyObject **error)
{
    /* The frames of a request must not take from the depth that the test has in chef_run. */
    PyThreadState *thread = _PyThreadState_GET();
    int depth = thread->py_recursion_limit - thread->py_recursion_remaining - settings.runner_depth;
    int c_depth = Py_C_RECURSION_LIMIT - thread->c_recursion_remaining - settings.runner_depth;
    thread->py_recursion_remaining += depth;
    thread->c_recursion_remaining += c_depth;

    Py_CLEAR(abandoned);
    reset_observed_orders();
    reset_rounding_errors();
    reset_unmodeled();
    is_memory_error_allowed = PyErr_GivenExceptionMatches(PyExc_MemoryError, allowed);
    bool is_set_up = call_hook(settings.set_up);
    is_test_running = true;
    PyObject *arguments[call->count + 1], *result = NULL;
    /* A strategy may call the user's code, such as a filter, which the search must see too. */
    chef_logging = 1;
    bool drawn = is_set_up && draw_parts(call, arguments);
    if (drawn)
        result = call_target(call, arguments);
    chef_logging = 0;
    is_test_running = false;
    *error = result ? NULL : PyErr_GetRaisedException();
    /* After any other outcome, the teardown waits for the next set-up. */
    if (settings.tear_down && classify(*error, allowed) == CHEF_PASSED && !call_hook(settings.tear_down))
        Py_XSETREF(*error, PyErr_GetRaisedException());
    if (abandoned)
        Py_XSETREF(*error, Py_NewRef(abandoned));
    enum chef_outcome outcome = classify(*error, allowed);
    const char *limit = outcome == CHEF_FAILED ? find_error_limit(*error) : NULL;
    if (limit)
        report_limit(limit);
    chef_outcome(outcome, outcome == CHEF_FAILED || outcome == CHEF_UNSUPPORTED ? compute_error_key(*error) : 0);

    Py_XDECREF(result);
    if (drawn)
        release_all(arguments, call->count);
    thread->py_recursion_remaining -= depth;
    thread->c_recursion_remaining -= c_depth;
    return outcome;
}

CHEF_EXPORT(chef_run) void chef_run(uint32_t index, uint32_t flags)
{
    if (index >= (uint32_t)test_count)
        __builtin_trap();
    chef_optimize = flags & CHEF_OPTIMIZE;
    is_order_exact = flags & CHEF_EXACT_ORDER;
    chef_first_dict_version = flags & CHEF_LOG_KEYS ? _PyInterpreterState_GET()->dict_state.global_version + DICT_VERSION_INCREMENT : 0;
    /* A snapshot taken just short of a collection would make every path pay for one. */
    if (chef_optimize)
        _PyInterpreterState_GET()->gc.generations[0].count = 0;
    PyObject *error;
    run_test(tests[index].call, tests[index].allowed, &error);
    chef_first_dict_version = 0;
    Py_XDECREF(error);
}
