/* Starts CPython, and hands requests to the Python side. */
#include "driver.h"

#include <locale.h>
#include <unistd.h>

#include "clocks.h"
#include "hashes.h"

/* chef._engine.server.serve */
static PyObject *serve;

static PyStatus start_python(void)
{
    PyPreConfig preconfig;
    PyPreConfig_InitIsolatedConfig(&preconfig);
    preconfig.utf8_mode = 1;
    PyStatus status = Py_PreInitialize(&preconfig);
    if (PyStatus_Exception(status))
        return status;

    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    config.write_bytecode = 0; /* The Python side caches the user's modules itself. */
    config.use_hash_seed = 1;
    config.hash_seed = hash_seed = chef_hash_seed();
    config.module_search_paths_set = 1;
    status = PyConfig_SetString(&config, &config.home, L"/chef/lib");
    if (!PyStatus_Exception(status))
        status = PyConfig_SetString(&config, &config.stdlib_dir, L"/chef/lib");
    if (!PyStatus_Exception(status))
        status = PyWideStringList_Append(&config.module_search_paths, L"/chef/lib");
    if (!PyStatus_Exception(status))
        status = PyImport_AppendInittab("_chef", create_module) ? PyStatus_NoMemory() : PyStatus_Ok();
    if (!PyStatus_Exception(status))
        status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    return status;
}

/* _initialize runs this. */
__attribute__((constructor)) static void start(void)
{
    const char *directory = getenv("PWD");
    if (directory)
        chdir(directory);
    PyStatus status = start_python();
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
    assume_user_locale(LC_CTYPE);
    PyObject *server = find_clock_functions() == 0 ? PyImport_ImportModule("chef._engine.server") : NULL;
    if (!server || !PyObject_CallMethod(server, "start", NULL) || !(serve = PyObject_GetAttrString(server, "serve"))) {
        PyErr_Print();
        exit(1);
    }
}

CHEF_EXPORT(chef_trace_buffer) void *chef_trace_buffer(void)
{
    static uint64_t buffer[CHEF_TRACE_BYTES / sizeof(uint64_t)];
    return buffer;
}

CHEF_EXPORT(chef_serve) void chef_serve(void)
{
    chef_optimize = chef_logging = is_test_running = 0;
    char head[sizeof "where"];
    size_t size = chef_read_request(head, sizeof head);
    if (size == sizeof head && !memcmp(head, "where", size)) {
        reply_where();
        return;
    }
    PyObject *request = PyBytes_FromStringAndSize(NULL, size), *reply = NULL;
    if (request) {
        chef_read_request(PyBytes_AS_STRING(request), size);
        reply = PyObject_CallOneArg(serve, request);
    }
    if (reply) {
        write_json_value(reply);
    } else {
        PyErr_Print();
        write_json_raw("{\"error\":\"the Python driver failed\"}");
    }
    send_json();
    Py_XDECREF(reply);
    Py_XDECREF(request);
}
